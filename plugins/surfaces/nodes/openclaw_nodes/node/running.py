"""`system.run`, within this computer's own `tools.exec` and exec-approvals.json."""

import os
import shlex
from pathlib import Path
from subprocess import DEVNULL, PIPE
from typing import Any

import trio

from openclaw import Ask, Deny, Host, Route, Session, ToolCall, Turn
from openclaw.files import expand_home
from openclaw.kit.child import kill
from openclaw.kit.reach import is_confined
from openclaw.services import Explainer, Maker

from .errors import Refusal

Json = dict[str, Any]
KEPT_BYTES = 200_000
"""Of each stream's end."""
USUAL_MS = 300_000
LINGER_SECONDS = 0.5
SHELLS = (["/bin/sh", "-c"], ["/bin/sh", "-lc"])


async def prepare(host: Host, params: Json) -> Json:
    plan, _ = await _plan(host, params)
    return {"plan": plan}


async def run(host: Host, params: Json) -> Json:
    plan, must_ask = await _plan(host, params)
    if params.get("approved") is True:
        if params.get("systemRunPlan") != plan:
            raise _denial("What it would run has changed since it was approved. Ask again.")
    elif must_ask:
        raise _denial("This computer's tools.exec wants an approval for it.")
    return await _execute(host, plan, (params.get("timeoutMs") or USUAL_MS) / 1000)


def search_path(host: Host) -> str:
    config = host.config
    first = (str(config.resolve_path(one)) for one in config.get("tools.exec.pathPrepend", ()))
    return os.pathsep.join([*first, config.child_env().get("PATH", os.defpath)])


async def _plan(host: Host, params: Json) -> tuple[Json, bool]:
    """And whether this computer's own settings would have someone asked."""
    argv = params.get("command")
    if not (argv and isinstance(argv, list) and all(isinstance(word, str) for word in argv)):
        raise Refusal("INVALID_REQUEST", "command must be a list of words.")
    if params.get("env"):
        raise _denial("This node takes no env. Set variables in the command.")
    folder = host.config.home / expand_home(str(params.get("cwd") or "~"), host.config.home)
    if not await trio.Path(folder).is_dir():
        raise Refusal("INVALID_REQUEST", f"{folder} is not a folder here. Give another cwd.")
    folder = Path(await trio.Path(folder).resolve())
    host.reload()
    line = argv[2] if argv[:-1] in SHELLS else shlex.join(argv)
    arguments = {"command": line, "workdir": str(folder)}
    verdict = await _judge(host, arguments)
    pinned = (
        verdict if isinstance(verdict, Ask) else await _judge(host, arguments | {"ask": "always"})
    )
    plan = {"argv": argv, "cwd": str(folder), "commandText": shlex.join(argv)}
    return plan | {"binding": pinned and pinned.binding}, bool(verdict)


async def _judge(host: Host, arguments: Json) -> Ask | None:
    """As if the owner's agent on this computer called `exec`."""
    judge = next((one for one in host.services(Explainer) if one.name == "exec-policy"), None)
    if not judge:
        raise _denial("Nothing here judges commands. Run: openclaw plugins enable exec-policy")
    agent, now = host.config.default_agent or host.config.agents[0], host.now()
    key = f"agent:{agent}:main"
    turn = Turn(
        id="",
        message=Maker.owner("node").message("node", "", ""),
        route=Route(agent=agent, session_key=key),
        session=Session(key=key, id="", agent=agent, created_at=now, updated_at=now),
        workspace=host.config.workspace(agent),
    )
    verdict = await judge.explain(turn, ToolCall(id="", name="exec", arguments=arguments))
    if isinstance(verdict, Deny):
        raise _denial(f"This computer's own settings refuse it: {verdict.reason}.")
    if await is_confined(host, turn):
        raise _denial("This computer keeps commands in a sandbox, and a node has none.")
    return verdict if isinstance(verdict, Ask) else None


async def _execute(host: Host, plan: Json, seconds: float) -> Json:
    try:
        process = await trio.lowlevel.open_process(
            plan["argv"],
            cwd=plan["cwd"],
            env=host.config.child_env() | {"PATH": search_path(host)},
            stdin=DEVNULL,
            stdout=PIPE,
            stderr=PIPE,
            start_new_session=True,
        )
    except (OSError, ValueError) as error:
        raise Refusal("UNAVAILABLE", f"The command could not start: {error}.") from error
    printed = {"stdout": bytearray(), "stderr": bytearray()}
    try:
        async with trio.open_nursery() as readers:
            for name, kept in printed.items():
                readers.start_soon(_keep_end, getattr(process, name), kept)
            with trio.move_on_after(seconds) as patience:
                await process.wait()
            # What it left in the background may hold the pipes open.
            readers.cancel_scope.relative_deadline = LINGER_SECONDS
    finally:
        await kill(process)
    texts = {name: _text(host, kept) for name, kept in printed.items()}
    code = process.returncode
    return texts | {"exitCode": code, "success": code == 0, "timedOut": patience.cancelled_caught}


async def _keep_end(stream: trio.abc.ReceiveStream, kept: bytearray) -> None:
    async with stream:
        async for received in stream:
            kept += received
            del kept[:-KEPT_BYTES]


def _text(host: Host, kept: bytearray) -> str:
    cut = "[The start is left out.]\n" if len(kept) == KEPT_BYTES else ""
    return cut + host.config.redact(kept.decode(errors="replace"))


def _denial(message: str) -> Refusal:
    return Refusal("SYSTEM_RUN_DENIED", message)
