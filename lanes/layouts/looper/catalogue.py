"""Collects all the records that define a repository's loops. If two have the same id, the more local one wins."""

from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from lanes.layouts.looper import file_names
from lanes.layouts.looper.records import LooperRecord, parse_records
from lanes.util.files import FileCache, list_names

_STEMS = ("loops", "bridge_surfaces", "bridge_signals", "bridge_metrics", "resource_envelopes")
_ENDINGS = tuple(f"{local}.{suffix}" for local in ("", ".local") for suffix in ("yaml", "yml", "json"))


class LooperCatalogue(Struct):
    """The Looper records of a repository, by kind and case-insensitive id."""

    records: dict[tuple[str, str], LooperRecord] = {}
    replaced: list[LooperRecord] = []  # those that a later record with the same id has overridden

    def of_kind(self, kind: str) -> list[LooperRecord]:
        return [record for record in self.records.values() if record.kind == kind]

    def find(self, kind: str, name: str) -> LooperRecord | None:
        return self.records.get((kind, name.casefold()))


def record_files(root: Path) -> Iterator[str]:
    """Yield the paths of the files that may hold records, from the most public to the most local."""
    docs = file_names.docs_folder(root)
    for name in list_names(root / docs):
        is_bridge = name.upper().startswith("BRIDGE_") and name.endswith(".md") and name not in file_names.REPORTS
        if is_bridge or name.upper() == file_names.SPEC.upper():
            yield f"{docs}/{name}"
    present = {
        f"{folder}/{name}"
        for folder in (file_names.RUNTIME_FOLDER, file_names.CRON)
        for name in list_names(root / folder)
    }
    for folder in (file_names.RUNTIME_FOLDER, file_names.CRON) if present else ():
        yield from (name for ending in _ENDINGS for stem in _STEMS if (name := f"{folder}/{stem}{ending}") in present)


def read_catalogue(root: Path, cache: FileCache) -> LooperCatalogue:
    catalogue = LooperCatalogue()
    for name in record_files(root):
        for record in cache.read(root, name, parse_records) or ():
            if earlier := catalogue.find(record.kind, record.id):
                catalogue.replaced.append(earlier)
            catalogue.records[record.kind, record.id.casefold()] = record
    return catalogue
