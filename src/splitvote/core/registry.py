"""A family of named methods."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Generic, TypeVar

from splitvote.core.errors import InputError, unknown_name

Entry = TypeVar("Entry")


def _spelling(name: str) -> str:
    return str(name).strip().lower().replace("-", "_")


class Registry(Mapping[str, Entry], Generic[Entry]):
    """Entries by name. Names ignore case, and ``-`` equals ``_``.

    Iteration gives the main names in the order of registration.
    """

    def __init__(self, kind: str) -> None:
        self.kind = kind
        self._entries: dict[str, Entry] = {}
        self._names: dict[str, str] = {}

    def add(self, name: str, entry: Entry, aliases: Iterable[str] = ()) -> Entry:
        """Enrol ``entry``, refusing a name or an alias that is taken."""
        spellings = [_spelling(each) for each in (name, *aliases)]
        for spelling in spellings:
            if spelling in self._names:
                raise InputError(
                    f"{spelling!r} already names the {self.kind} {self._names[spelling]!r}. "
                    "Choose another name."
                )
        self._entries[name] = entry
        self._names.update(dict.fromkeys(spellings, name))
        return entry

    def remove(self, name: str) -> None:
        """Drop an entry and its aliases."""
        main = self.main_name(name)
        del self._entries[main]
        self._names = {alias: to for alias, to in self._names.items() if to != main}

    def main_name(self, name: str) -> str:
        """Resolve an alias, or raise an error with the nearest name."""
        if name not in self:
            raise unknown_name(self.kind, name, self._entries)
        return self._names[_spelling(name)]

    def __getitem__(self, name: str) -> Entry:
        return self._entries[self.main_name(name)]

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and _spelling(name) in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)
