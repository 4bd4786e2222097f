"""The `Heartbeat` service, and the loop that begins and settles beats."""

import logging
import math
from typing import Any

import trio

from openclaw import Host, OpenClawError
from openclaw.errors import describe
from openclaw.services import Heartbeat, Maker, RequestError, RpcClients, RpcEvent

from . import running
from .planning import Planner, Wait, next_slot
from .settings import Settings, agent_for
from .state import Beat, News, Records, State, digest

log = logging.getLogger("openclaw.heartbeat")
EVENT = RpcEvent(name="heartbeat", scope="operator.read")
LOOK_SECONDS = 60
"""How soon an edited file or config, or another process's news, is noticed."""
LONGEST_NEWS, MOST_NEWS, MOST_KEYS = 16_000, 50, 1000


class Pulse(Heartbeat):
    def __init__(self, host: Host, records: Records) -> None:
        self._host, self._records = host, records
        self._started = host.now()
        self._looking, self._nap = trio.Lock(), trio.CancelScope()
        self._followed: set[str] = set()
        self._skips: dict[str, dict[str, Any]] = {}
        """By agent. They are not stored, so that a heartbeat with no work writes nothing."""

    async def tell(
        self,
        maker: Maker,
        text: str,
        *,
        key: str,
        agent: str | None = None,
        now: bool = False,
        session: str | None = None,
    ) -> str | None:
        host = self._host
        settings = Settings(host.config, agent_for(host.config, agent))
        text = host.config.redact(text.strip())
        news = News(key=digest(key), text=text, maker=maker, session=session, urgent=now)
        _check(news)

        def add(state: State) -> None:
            if news.key not in state.keys:
                _require_room(state, news)
                slot = next_slot(self._since(state), settings.every, host.now())
                state.news.append(news.model_copy(update={"due": 0 if now else slot}))
                state.keys = [*state.keys, news.key][-MOST_KEYS:]

        async with self._looking:
            await self._records.change(settings.agent, add)
            self._nap.cancel()
            beat = await self._look(settings.agent) if now and host.serving == "all" else None
            if not isinstance(beat, Beat) or news.key not in beat.news:
                return None
            return next(iter((await running.admit(host, beat)).turn_ids), None)

    async def status(self, agent: str) -> dict[str, Any]:
        settings = Settings(self._host.config, agent)
        enabled = bool(settings.every) and not await self._records.paused()
        return {
            "enabled": enabled,
            "every": settings["every"] if enabled else "disabled",
            "everyMs": round(1000 * settings.every) if enabled else None,
            "target": settings["target"],
            "news": [news.text for news in (await self._records.of(agent)).news],
        }

    async def last(self) -> dict[str, Any] | None:
        """The latest event of any agent."""
        stored = [(await self._records.of(agent)).last for agent in self._host.config.agents]
        events = [*self._skips.values(), *filter(None, stored)]
        return max(events, key=lambda event: event["ts"], default=None)

    async def switch(self, *, on: bool) -> None:
        await self._records.pause(not on)
        self._nap.cancel()

    async def run(self) -> None:
        host = self._host
        await host.started()
        while True:
            # The deadline is for a wall clock that is set back.
            self._nap = nap = trio.move_on_after(LOOK_SECONDS)
            until = host.now() + LOOK_SECONDS
            for agent in host.config.agents:
                try:
                    async with self._looking:
                        if isinstance(found := await self._look(agent), Wait):
                            until = min(until, found.until)
                except Exception as error:
                    self._warn(agent, describe(error))
            with nap:
                await host.sleep_until(until)

    async def _look(self, agent: str) -> Beat | Wait:
        """Begin a beat if one is due, and follow the one that runs, whoever began it."""
        state = await self._records.of(agent)
        plan = state.running or await self._plan(agent, state)
        if isinstance(plan, Beat) and not state.running:
            plan = await self._claim(agent, state.beats, plan) or Wait(self._host.now())
        if isinstance(plan, Wait):
            self._skip(agent, plan)
        elif agent not in self._followed:
            self._followed.add(agent)
            self._skips.pop(agent, None)
            self._host.spawn(self._follow, agent, plan)
        return plan

    async def _plan(self, agent: str, state: State) -> Beat | Wait:
        if await self._records.paused():
            return Wait(math.inf, "disabled", "Run: openclaw system heartbeat enable")
        planner = Planner(self._host, agent, state, since := self._since(state))
        plan = await planner.plan()
        if planner.checklist and since != state.since:  # or each restart would put the beat off

            def start_counting(current: State) -> None:
                current.since = since if current.since == state.since else current.since

            await self._records.change(agent, start_counting)
        return plan

    def _since(self, state: State) -> float:
        return min(state.since or self._started, self._host.now())

    async def _claim(self, agent: str, beats: int, beat: Beat) -> Beat | None:
        """Gives the beat that runs now, which may be another gateway's."""

        def claim(state: State) -> None:
            if state.beats == beats:
                state.beats, state.running = beats + 1, beat
                if beat.checklist:
                    state.since, state.checklist = beat.began, beat.checklist
                if beat.message.untrusted:
                    state.outside_at = beat.began

        return (await self._records.change(agent, claim)).running

    async def _follow(self, agent: str, beat: Beat) -> None:
        try:
            ending = await running.ending_of(self._host, beat)
            state = await self._records.of(agent)
            if state.running == beat:
                await running.deliver(self._host, ending, state)
            state = await self._records.change(agent, ending.apply)
        finally:
            self._followed.remove(agent)
        if ending.error:
            self._warn(agent, ending.error)
        self._publish(state.last)
        self._nap.cancel()

    def _skip(self, agent: str, wait: Wait) -> None:
        facts = {"agentId": agent, "status": "skipped", "reason": wait.reason}
        facts |= {"message": wait.message} if wait.message else {}
        if wait.reason and not facts.items() <= self._skips.get(agent, {}).items():
            self._skips[agent] = {"ts": round(1000 * self._host.now()), **facts}
            self._publish(self._skips[agent])

    def _publish(self, event: dict[str, Any] | None) -> None:
        for clients in self._host.services(RpcClients):
            clients.publish(EVENT, event)

    def _warn(self, agent: str, cause: str) -> None:
        log.warning('The heartbeat of "%s" failed: %s', agent, self._host.config.redact(cause))


def _check(news: News) -> None:
    if news.maker.sender.role != "owner" or news.maker.chat.kind != "direct":
        raise OpenClawError("Only the owner, in a direct chat, can give the heartbeat news.")
    if not news.text:
        raise RequestError("The news is empty. Say what has happened.")
    if len(news.text) > LONGEST_NEWS:
        raise RequestError(f"The news is longer than {LONGEST_NEWS:,} characters. Shorten it.")


def _require_room(state: State, news: News) -> None:
    """Outside news is counted apart, so that it cannot crowd the owner's out."""
    alike = [n for n in state.news if bool(n.maker.untrusted) == bool(news.maker.untrusted)]
    if len(alike) >= MOST_NEWS:
        raise OpenClawError(
            f"{MOST_NEWS} pieces of news already wait for the heartbeat. Send it again later, "
            "and see: openclaw system heartbeat last"
        )
