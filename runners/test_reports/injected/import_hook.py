"""Adds the reporting to pytest and unittest once they are imported, so that other programs load next to nothing.

PYTEST_PLUGINS or `-p` would stop a pytest that cannot import the plugin, as under `python -I`.
"""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

_REPORTERS = {"pytest": "pytest_reporter", "unittest": "unittest_reporter"}


class _Finder:
    """Finds a runner's package through the other finders, and has it loaded by `_Loader`."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in _REPORTERS:
            return None
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if spec:
                if hasattr(spec.loader, "exec_module"):
                    spec.loader = _Loader(spec.loader)  # type: ignore[assignment]
                return spec
        return None


class _Loader:
    """Loads a runner's package with its own loader, and then attaches the reporter."""

    def __init__(self, loader: Any) -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        try:
            __import__(f"{__package__}.{_REPORTERS[module.__name__]}", fromlist=["attach"]).attach(module)
        except Exception:  # a version that we do not know, or a project's module of the same name
            return


def install() -> None:
    sys.meta_path.insert(0, _Finder())
