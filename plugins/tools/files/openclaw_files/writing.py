"""A call that changes files is planned twice: to be judged, and to run if still the same."""

from collections.abc import Callable
from typing import Any

import trio

from openclaw import Ask, Host, OpenClawError, ToolCall, ToolResult, Turn
from openclaw.services import Approvals, Trust

from .asking import Judgement, judge
from .changes import Changes
from .disk import Disk
from .editing import Edit, edit_file, write_file
from .patching import patch_files
from .saving import alone

REMEMBERED = 1000
"""A call that another guard refuses is judged and never run."""
_PLANNERS: dict[str, Callable[[Changes, dict[str, Any]], str]] = {
    "write": lambda changes, given: write_file(changes, given["path"], given["content"]),
    "edit": lambda changes, given: edit_file(
        changes, given["path"], [Edit(**edit) for edit in given["edits"]]
    ),
    "apply_patch": lambda changes, given: patch_files(changes, given["input"]),
}


class Writer:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._judged: dict[tuple[str, str], tuple[Judgement | None, str | None]] = {}

    async def judge(self, turn: Turn, call: ToolCall) -> Ask | None:
        if not any(t.name == call.name in _PLANNERS and t.plugin == "files" for t in turn.tools):
            return None
        trust = self._host.services(Trust)
        taint = await trust[0].taint(turn) if trust else None
        try:
            _, _, judgement = await (await Disk.of(self._host, turn)).run(_plan, call, taint)
        except OpenClawError:
            judgement = None  # running it gives the model that error
        self._judged[turn.id, call.id] = judgement, taint
        if len(self._judged) > REMEMBERED:
            del self._judged[next(iter(self._judged))]
        if not (ask := judgement and judgement.ask):
            return None
        approvals = self._host.services(Approvals)
        return None if approvals and await approvals[0].is_standing(turn, call, ask) else ask

    async def run(self, turn: Turn, call: ToolCall) -> ToolResult:
        judged, taint = self._judged.pop((turn.id, call.id), (None, None))
        disk = await Disk.of(self._host, turn)

        def work() -> ToolResult:
            changes, summary, now = _plan(disk, call, taint)
            if not (judged.covers(now) if judged else now.ask is None):
                raise OpenClawError(
                    "A link or a file changed after this call was judged, so nothing was written. "
                    "Send it again."
                )
            return changes.commit(summary)

        async with alone(self._host.config):
            return await trio.to_thread.run_sync(work)


def _plan(disk: Disk, call: ToolCall, taint: str | None) -> tuple[Changes, str, Judgement]:
    changes = Changes(disk)
    try:
        summary = _PLANNERS[call.name](changes, call.arguments)
        return changes, summary, judge(changes, taint)
    except OpenClawError:
        if not changes.has_read_secrets:
            raise
    raise OpenClawError(  # the usual errors quote the file
        "That change does not fit, and the file may hold secrets, so it is not shown. "
        "Change settings with `openclaw config set`."
    )
