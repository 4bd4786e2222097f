"""For a `Sandbox`'s `check`."""

import subprocess
from pathlib import Path

import trio

from openclaw.kit.child import _end_group
from openclaw.services import Sandbox, Walls

__all__ = ["why_unusable"]

_SECONDS = 30


async def why_unusable(sandbox: Sandbox, walls: Walls, folder: Path) -> str | None:
    """Run `true` in it. Gives what went wrong, without a full stop; None if it works."""
    with trio.move_on_after(_SECONDS):
        async with sandbox.enclose(walls, ["true"], folder=folder, terminal=False) as command:
            done = await trio.run_process(
                command,
                stdin=subprocess.DEVNULL,
                capture_stderr=True,
                check=False,
                start_new_session=True,
                deliver_cancel=_end_group,  # bubblewrap's child would wait for its parent for ever
            )
        said = " ".join(done.stderr.decode(errors="replace").split()).rstrip(".")
        return (said or "it did not say why") if done.returncode else None
    return f"no answer in {_SECONDS} s"
