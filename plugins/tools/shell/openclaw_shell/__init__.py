"""The shell tools. What the model is told of them stands here; each byte is sent in every call."""

import math
from typing import Annotated, Literal

import trio
from pydantic import Field

from openclaw import Context, Host, OpenClawError, ToolCall, ToolResult, Turn, hookimpl, tool
from openclaw.kit.reach import Reach, walls_for
from openclaw.services import Confinement, ExecEnvironment

from . import actions
from .arguments import respell, walls_of_call
from .background import Background, Keeper
from .job import Job
from .launch import Launch, start
from .settings import environment, setting, time_limit, working_folder

Count = Annotated[int, Field(ge=0)]
Number = Annotated[float, Field(ge=0)]
Action = Literal[
    "list", "poll", "log", "write", "send-keys", "submit", "paste", "kill", "clear", "remove"
]
NO_ROOM = "Too many processes run in the background. Kill one with process first."


def _can_follow(turn: Turn) -> bool:
    return any(offered.name == "process" for offered in turn.tools)


class Plugin:
    def __init__(self, host: Host) -> None:
        self._host, self._background = host, Background(host)

    @hookimpl
    async def build_context(self, turn: Turn) -> Context | None:
        if turn.resumed or turn.route.command:  # such a turn's notes reach no model
            return None
        notes = self._background.take_notices(await Keeper.of(self._host, turn))
        return Context(notes=notes) if notes else None

    @tool(group="runtime", confined=True, aliases=("bash",), prepare=respell, timeout=math.inf)
    async def exec(
        self,
        turn: Turn,
        call: ToolCall,
        command: str,
        workdir: str | None = None,
        env: dict[str, str] | None = None,
        yieldMs: Annotated[Number | None, "Go to the background after this"] = None,
        background: bool | None = None,
        timeoutSeconds: Annotated[Number | None, "0: none"] = None,
        pty: bool | None = None,
        elevated: Annotated[bool | None, "Outside the sandbox"] = None,
        place: Annotated[Literal["sandbox", "gateway"] | None, Field(alias="host")] = None,
        ask: Literal["off", "on-miss", "always"] | None = None,
        security: Literal["deny", "allowlist", "full"] | None = None,
    ) -> ToolResult:
        """Run a bash command, in the workspace by default."""
        config, keeper = self._host.config, await Keeper.of(self._host, turn)
        walls = await walls_of_call(self._host, turn, call.arguments)
        patience = self._patience(keeper, turn, background=bool(background), yield_ms=yieldMs)
        reach = Reach(config, turn, walls)
        folder = await trio.to_thread.run_sync(working_folder, reach, workdir or ".")
        variables = environment(config, turn, env or {}, walls)
        for source in () if walls else self._host.services(ExecEnvironment):
            variables |= dict(await source.variables(turn, command, folder)) | (env or {})
        launch = Launch(
            command,
            folder,
            variables,
            stdin="terminal" if pty else "pipe" if background else "none",
            reach=reach,
        )
        timeout = time_limit(config, turn, timeoutSeconds, walls)
        job = Job(self._host, launch, await start(self._host, launch), timeout)
        self._host.spawn(job.run)
        try:
            with trio.move_on_after(patience):
                await job.returned.wait()
            if not self._background.has_room(keeper):
                await job.returned.wait()
            return await self._hand_over(keeper, turn, job)
        except BaseException:
            await job.kill()
            raise

    def _patience(
        self, keeper: Keeper, turn: Turn, *, background: bool, yield_ms: float | None
    ) -> float:
        """Seconds until a command goes to the background."""
        if not _can_follow(turn):
            if background:
                raise OpenClawError(
                    "background needs the process tool, which is off. Leave it out."
                )
            return math.inf
        if background:
            if not self._background.has_room(keeper):
                raise OpenClawError(NO_ROOM)
            return 0
        if yield_ms is not None:
            return yield_ms / 1000
        if self._host.serving != "all":  # it may exit with the reply, and cut the command short
            return math.inf
        return float(setting(self._host.config, turn, "backgroundMs")) / 1000

    async def _hand_over(self, keeper: Keeper, turn: Turn, job: Job) -> ToolResult:
        if job.ended.is_set():
            return await actions.report(job)
        if not self._background.has_room(keeper):
            await job.kill()
            ended = await actions.report(job, f" It left processes running. {NO_ROOM}")
            return ended.model_copy(update={"is_error": True})
        self._background.adopt(keeper, turn, job)
        advice = f' Follow it with process, sessionId "{job.id}".' if _can_follow(turn) else ""
        if job.timeout:
            advice += f" It is killed {job.timeout:g} s after its start."
        if self._host.serving != "all":
            advice += (
                " No gateway runs this turn: it is killed when this program exits, which may be"
                " as soon as you reply. Poll until it ends if it must finish."
            )
        return await actions.report(job, advice)

    @tool(group="runtime", confined=True, rare=True)
    async def process(
        self,
        turn: Turn,
        action: Action,
        sessionId: str | None = None,
        data: str | None = None,
        eof: bool | None = None,
        keys: Annotated[list[str] | None, "Such as Enter, C-c"] = None,
        hex: list[str] | None = None,
        literal: str | None = None,
        text: str | None = None,
        bracketed: bool | None = None,
        offset: Count | None = None,
        limit: Count | None = None,
        timeout: Annotated[Number | None, "ms that poll waits for the end"] = None,
    ) -> ToolResult:
        """Follow, type into or end exec's background commands."""
        if not self._host.services(Confinement):
            await walls_for(self._host, turn)  # it refuses guests and groups
        keeper = await Keeper.of(self._host, turn)
        if action == "list":
            jobs = self._background.jobs(keeper)
            listing = "\n".join(f"{job.id} [{job.state}] {job.title}" for job in jobs)
            details = {"sessions": [job.details for job in jobs]}
            return ToolResult(text=listing or "No background processes.", details=details)
        job = self._background.find(keeper, sessionId or "")
        words = data or text or literal or ""  # models mix the three up
        match action:
            case "poll":
                result = await actions.poll(job, timeout or 0)
            case "log":
                return await actions.log(job, offset, limit)
            case "write":
                return await actions.send(job, words.encode(), eof=bool(eof))
            case "send-keys":
                return await actions.send(job, actions.typed(job, words, hex or [], keys or []))
            case "submit":
                return await actions.send(job, actions.typed(job, words, [], ["Enter"]))
            case "paste":
                return await actions.send(job, actions.pasted(words, bracketed=bool(bracketed)))
            case "clear" if not job.ended.is_set():
                raise OpenClawError(f"Process {job.id} is still running. Use kill or remove.")
            case "kill" | "clear" | "remove":
                await job.kill()
                result = await actions.report(job)
                if action != "kill":
                    self._background.forget(job)
        if result.details["status"] != "running":
            self._background.seen(job)
        return result
