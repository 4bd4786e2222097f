"""Runs a transcribing program that the owner has configured."""

import os
import re
import signal
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import trio

from openclaw import Config, OpenClawError
from openclaw.files import decode_text


async def run_command(config: Config, entry: dict[str, Any], recording: Path) -> str:
    """The transcript is the .txt file that it writes in `{{OutputDir}}`, or else what it prints."""
    program = entry["command"]
    program = str(config.resolve_path(program)) if "/" in program else program
    with tempfile.TemporaryDirectory() as output:
        known = {
            "AttachmentPath": recording,
            "MediaPath": recording,
            "MediaDir": recording.parent,
            "OutputDir": output,
            "OutputBase": Path(output, recording.stem),
            "Language": entry.get("language", ""),
            "Prompt": entry.get("prompt", ""),
        }
        arguments = [
            re.sub(r"{{\s*(\w+)\s*}}", lambda name: str(known.get(name[1], name[0])), argument)
            for argument in entry.get("args", ())
        ]
        if not any(str(recording.parent) in argument for argument in arguments):
            raise OpenClawError("it is not given the recording. Put {{MediaPath}} among its args")
        try:
            done = await trio.run_process(
                [program, *arguments],
                capture_stdout=True,
                capture_stderr=True,
                check=False,
                cwd=output,
                env=config.child_env(),
                start_new_session=True,
                deliver_cancel=_end_group,
            )
        except OSError as error:
            raise OpenClawError(f"it cannot be run ({error.strerror}). Check its command") from None
        if done.returncode:
            said = done.stderr.decode(errors="replace").strip().rpartition("\n")[2][:200]
            raise OpenClawError(
                f"it ended with status {done.returncode} ({said or 'it gave no reason'}). "
                "Check its args"
            )
        written = next(Path(output).glob("*.txt"), None)
        data = await trio.Path(written).read_bytes() if written else done.stdout
    return (await trio.to_thread.run_sync(decode_text, data))[0].removeprefix("\ufeff")


async def _end_group(process: trio.Process) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
