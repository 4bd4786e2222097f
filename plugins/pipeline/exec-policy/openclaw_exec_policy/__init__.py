"""Decides which shell commands run, ask first or are refused."""

import logging
from collections.abc import AsyncIterator, Awaitable, Callable

import trio

from openclaw import (
    Allow,
    Ask,
    Config,
    Context,
    Deny,
    Host,
    OpenClawError,
    ToolCall,
    ToolFilter,
    ToolResult,
    Turn,
    hookimpl,
)
from openclaw.kit.reach import is_confined
from openclaw.services import Explainer, Risk, SecurityCheck, Service

from .approvals_file import Stored
from .settings import Settings

log = logging.getLogger("openclaw.exec-policy")
TYPING = ("write", "send-keys", "submit", "paste")
INPUT = ("data", "text", "literal", "keys", "hex")


class Plugin:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._checked: Config | None = None
        self._warned: set[str] = set()
        self._elevated_jobs: set[str] = set()
        """They run on the host although their turn is sandboxed. A restart ends them."""

    @hookimpl
    async def lifespan(self) -> AsyncIterator[list[Service]]:
        if self._host.serving is not None:
            await self._warn()
        yield [
            Explainer(name="exec-policy", explain=self._judge),
            SecurityCheck(name="exec-policy", check=self._risks),
        ]

    @hookimpl
    async def build_context(self, turn: Turn) -> Context | None:
        await self._warn()
        security = Settings(self._host.config, turn.agent, Stored()).level("security", {})
        if security.value != "deny":
            return None
        return Context(filters=(ToolFilter(reason=security.because, deny=("exec", "process")),))

    @hookimpl
    async def before_tool(self, turn: Turn, call: ToolCall) -> Ask | Deny | None:
        """Never an `Allow`, which would let a guest's call run."""
        verdict = await self._judge(turn, call)
        return None if isinstance(verdict, Allow) else verdict

    async def _judge(self, turn: Turn, call: ToolCall) -> Allow | Ask | Deny | None:
        arguments = call.arguments
        types = call.name == "process" and arguments.get("action") in TYPING
        if not (call.name == "exec" or (types and any(map(arguments.get, INPUT)))):
            return None
        from .judging import OnTheHost, in_a_sandbox

        sandboxed = await is_confined(self._host, turn)
        elevated = arguments.get("elevated") or arguments.get("sessionId") in self._elevated_jobs
        if sandboxed and not elevated:
            return in_a_sandbox(self._host, turn, call)
        return await (await OnTheHost.of(self._host, turn, call)).judge(sandboxed=sandboxed)

    @hookimpl
    async def run_tool(
        self, call: ToolCall, call_next: Callable[[], Awaitable[ToolResult | None]]
    ) -> ToolResult | None:
        if not (call.name == "exec" and call.arguments.get("elevated")):
            return None
        if (result := await call_next()) and result.details.get("status") == "running":
            self._elevated_jobs.add(result.details["sessionId"])
        return result

    async def _risks(self) -> list[Risk]:
        warnings = await trio.to_thread.run_sync(_warnings, self._host.config)
        return [
            Risk(id="exec.lists", severity="warn", message=f"{cause}.", remedy=remedy)
            for cause, _, remedy in (one.rpartition(". ") for one in dict.fromkeys(warnings))
        ]

    async def _warn(self) -> None:
        if self._checked is not (config := self._host.config):
            self._checked = config
            for warning in await trio.to_thread.run_sync(_warnings, config):
                if warning not in self._warned:
                    self._warned.add(warning)
                    log.warning("%s", warning)


def _warnings(config: Config) -> list[str]:
    try:
        return [w for a in config.agents for w in Settings.for_the_host(config, a).warnings()]
    except OpenClawError as error:
        return [str(error)]
