"""Which changes need the owner's word."""

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from openclaw import Ask

from .changes import Changes
from .disk import Content
from .saving import Change


class Judgement(NamedTuple):
    paths: frozenset[Path]
    ask: Ask | None

    def covers(self, other: "Judgement") -> bool:
        """Where nothing was asked, the content may differ: parallel turns edit the same file."""
        return other.paths <= self.paths and other.ask in (None, self.ask)


def judge(changes: Changes, taint: str | None) -> Judgement:
    made = changes.made()
    reasons = [reason for change in made for reason in _concerns(changes, change, taint)]
    paths = frozenset(change.path for change in made)
    if not reasons:
        return Judgement(paths, None)
    if taint:  # also why no standing approval counts
        reasons.append(f"this session has read {taint}")
    facts = [[str(change.path), _digest(change.before), _digest(change.after)] for change in made]
    ask = Ask(
        reason="; ".join(dict.fromkeys(reasons)).encode(errors="replace").decode(),
        detail="\n".join(map(changes.whole_diff, made)),
        binding=hashlib.sha256(json.dumps(facts).encode()).hexdigest(),
    )
    return Judgement(paths, ask)


def _concerns(changes: Changes, change: Change, taint: str | None) -> Iterator[str]:
    reach, status = changes.disk.reach, change.before and change.before.status
    places, source = reach.places, reach.source(change.path, writing=True)
    names = {source}
    if status and status.st_nlink > 1 and change.after:  # written in place, so all of them change
        names |= (found := reach.hard_links(status, writing=True))
        if len(found) < status.st_nlink:
            yield f"{source} is a hard link to a file outside the workspace"
    for name in sorted(names):
        # A sandbox has nothing but what the config gave it.
        if not reach.walls and places.is_ours(name):
            yield f"{name} is among OpenClaw's own config, credentials or extensions"
        elif not reach.walls and not reach.is_granted(name):
            yield f"{name} is outside the workspace"
        if taint and name in places.instructions(places.workspaces):
            yield f"{name} instructs the agent"


def _digest(content: Content | None) -> str | None:
    return hashlib.sha256(content.data).hexdigest() if content else None
