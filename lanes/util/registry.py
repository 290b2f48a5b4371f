"""A registry of adapters that imports each one on first use."""

from collections.abc import Iterable, Iterator, Mapping
from importlib import import_module
from typing import TypeVar

Adapter = TypeVar("Adapter")


class AdapterRegistry(Mapping[str, Adapter]):
    """Maps each name to the `ADAPTER` of the package's module of that name.

    A module is imported when its adapter is first looked up, so a command starts without those that it does not use.
    Listing or testing the names imports nothing. `values()` and `items()` import every adapter.
    """

    def __init__(self, package: str, names: Iterable[str]) -> None:
        self._modules = {name: f"{package}.{name}" for name in names}

    def __getitem__(self, name: str) -> Adapter:
        adapter: Adapter = import_module(self._modules[name]).ADAPTER
        return adapter

    def __contains__(self, name: object) -> bool:
        return name in self._modules

    def __iter__(self) -> Iterator[str]:
        return iter(self._modules)

    def __len__(self) -> int:
        return len(self._modules)
