"""Makes many changes with one reading of the files, since a reading costs their whole size."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from openclaw import Config, ConfigError
from openclaw.config.edit import Draft
from openclaw.config.keys import Keys, copied, lookup
from openclaw.config.sources import VARIABLE
from openclaw.config.splice import Inserted, splice_all

Change = tuple[Keys, Any]


class Batch(Draft):
    def all_but_the_odd(self, changes: Sequence[Change]) -> Iterator[Change]:
        """Makes them in order, and yields each that needs `change`, to be made before the next."""
        if len(changes) < 2:
            yield from changes
        elif not self._at_once(changes):
            yield from self.all_but_the_odd(changes[: len(changes) // 2])
            yield from self.all_but_the_odd(changes[len(changes) // 2 :])

    def _at_once(self, changes: Sequence[Change]) -> bool:
        """False, and nothing is changed, unless the files then say just what was asked."""
        if _meet_old_spellings(self.config, changes):
            return False
        if (wanted := _applied(self.config._modern.written, changes)) is None:
            return False
        by_file: dict[Path, list[Change]] = {}
        for keys, value in changes:
            for (at, file), new in self._edits(keys, value).items():
                by_file.setdefault(file, []).append((keys[len(at) :], new))
        texts = dict(self.texts)
        try:
            for file, edits in by_file.items():
                text, encoding = self._read(file)
                texts[file] = splice_all(text, edits), encoding
            after = self.config.reread(texts)
        except (LookupError, ConfigError):
            return False
        if after._modern.written != wanted or _meet_old_spellings(after, changes):
            return False
        self.config, self.texts = after, texts
        return True


def _meet_old_spellings(config: Config, changes: Sequence[Change]) -> bool:
    moved = {at for old, new in config._modern._moves if old != new for at in (old, new)}
    above = {at[:end] for at in moved for end in range(len(at))}
    return any(
        keys in above or any(keys[: end + 1] in moved for end in range(len(keys)))
        for keys, _ in changes
    )


def _applied(written: dict[str, Any], changes: Sequence[Change]) -> Any:
    """A copy with the changes. None if one is more than a value set, appended or removed."""
    data = copied(written)
    for keys, value in changes:
        parent, key = lookup(data, keys[:-1]), keys[-1]
        if isinstance(value, Inserted) or VARIABLE.search(repr(lookup(parent, (key,)))):
            return None
        if isinstance(parent, list) and key.isdecimal() and int(key) <= len(parent):
            parent[int(key) : int(key) + 1] = [] if value is None else [copied(value)]
        elif not isinstance(parent, dict):
            return None
        elif value is None:
            parent.pop(key, None)
        else:
            parent[key] = copied(value)
    return data
