import sys

import pytest

from lanes.util.registry import AdapterRegistry


def test_an_adapter_is_imported_only_when_it_is_looked_up(tmp_path, monkeypatch):
    (tmp_path / "some_adapters").mkdir()
    (tmp_path / "some_adapters/used.py").write_text("ADAPTER = ['used']")
    (tmp_path / "some_adapters/unused.py").write_text("ADAPTER = ['unused']")
    (tmp_path / "some_adapters/unlisted.py").write_text("ADAPTER = ['unlisted']")
    monkeypatch.syspath_prepend(tmp_path)
    registry = AdapterRegistry("some_adapters", ["used", "unused"])

    assert (list(registry), len(registry), "unused" in registry) == (["used", "unused"], 2, True)
    assert registry["used"] == ["used"]
    assert registry["used"] is registry["used"]
    with pytest.raises(KeyError):
        registry["unlisted"]
    assert [name for name in sys.modules if name.startswith("some_adapters.")] == ["some_adapters.used"]
