"""One request: checked, counted, stored, and only then answered."""

import math
from typing import Any

import trio
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from openclaw import Host, OpenClawError, Outcome
from openclaw.kit.automation import owners_chats
from openclaw.services import Heartbeat, RequestError, read_json

from . import placing
from .actions import Action, actions_for
from .composing import compose
from .gate import Gate
from .refusal import Refusal
from .runs import ID, MAKER, Run, Runs
from .templates import Call

Json = dict[str, Any]
SETTINGS = "plugins.entries.http-hooks.config"
HOUR = 3600


class Receiver:
    def __init__(self, host: Host, runs: Runs) -> None:
        self._host, self._runs, self._gate = host, runs, Gate(host)
        self._taken: list[float] = []
        self._taking = trio.Lock()

    async def answer(self, request: Request) -> Response:
        try:
            answer = await self._serve(request)
        except Refusal as refusal:
            return _refused(refusal)
        except OpenClawError as error:
            status = 400 if isinstance(error, RequestError) else 503
            return _refused(Refusal(self._host.config.redact(str(error)), status))
        return JSONResponse({"ok": True} | answer) if answer else Response(status_code=204)

    async def _serve(self, request: Request) -> Json:
        host, headers, query = self._host, request.headers, request.query_params
        if not host.config.get("hooks.enabled"):
            raise Refusal("Webhooks are off. Set hooks.enabled and hooks.token.", 404)
        await self._gate.admit(request.client.host if request.client else "", headers, query)
        payload = read_json((await request.body()).strip() or b"{}")
        call = Call(request.path_params["name"].strip("/"), payload, headers, query, host.now())
        wakes, runs = await self._prepare(actions_for(host.config, call))
        async with self._taking:
            new = [run for run in runs if await self._runs.is_new(run)]
            self._count(len(wakes), len(new))
            for run in new:
                await self._runs.add(run)
        answer = _about_runs(runs)
        if wakes:
            queued = [await self._wake(action, agent) for action, agent in wakes]
            outcome = "queued" if any(queued) else "coalesced"
            answer |= {"mode": wakes[0][0].fields.wake_mode, "eventOutcome": outcome}
        elif call.path == "wake":
            answer |= {"mode": "now", "eventOutcome": "queued" if new else "coalesced"}
        elif call.path == "agent" and payload.get("waitForCompletion") is True:
            answer["completion"] = _completion(await self._runs.outcome(runs[0]))
        return answer

    async def _prepare(self, actions: list[Action]) -> tuple[list[tuple[Action, str]], list[Run]]:
        """All are checked before any is taken."""
        host, wakes, runs = self._host, [], {}
        owners = await owners_chats(host)
        for action in actions:
            agent, fields = placing.agent_for(host.config, action), action.fields
            if action.is_wake and not fields.session_key:
                wakes.append((action, agent))
            elif action.is_wake and fields.wake_mode != "now":
                raise Refusal('A wake with a sessionKey cannot wait. Use the mode "now".')
            else:
                runs[action.id] = compose(host, action, agent, owners)
        return wakes, list(runs.values())

    def _count(self, wakes: int, runs: int) -> None:
        limits, now = self._host.config.settings("http-hooks"), self._host.now()
        self._taken = [at for at in self._taken if 0 <= now - at < HOUR]
        if runs and len(self._runs) + runs > limits["maxUnfinished"]:
            raise Refusal(
                f"Too many turns wait. Send it again later, or raise {SETTINGS}.maxUnfinished.",
                429,
                retry_after=60,
            )
        if (wakes or runs) and len(self._taken) + wakes + runs > limits["maxPerHour"]:
            raise Refusal(
                f"Too many came within an hour. Send it later, or raise {SETTINGS}.maxPerHour.",
                429,
                retry_after=math.ceil(min(self._taken, default=now) + HOUR - now),
            )
        self._taken += [now] * (wakes + runs)

    async def _wake(self, action: Action, agent: str) -> bool:
        """False if the same text already waits."""
        heartbeat, text = self._host.service(Heartbeat), action.fields.message
        now = action.fields.wake_mode == "now"
        if not now and text in (await heartbeat.status(agent))["news"]:
            return False
        await heartbeat.tell(MAKER, text, key=f"{ID}:{action.id}", agent=agent, now=now)
        return True


def _about_runs(runs: list[Run]) -> Json:
    ids = [run.id for run in runs]
    several = {"runIds": ids, "dispatched": len(ids)} if len(ids) > 1 else {}
    return {"runId": ids[0], **several} if ids else {}


def _completion(outcome: Outcome) -> Json:
    """Never the words: the token lets its holder speak, not read."""
    if outcome.status != "answered" or outcome.reply.is_error:
        return {"status": "error", "replyDisposition": "empty"}
    said = outcome.reply.text.strip() or outcome.reply.attachments
    return {"status": "ok", "replyDisposition": "visible" if said else "silent"}


def _refused(refusal: Refusal) -> Response:
    headers = {"Retry-After": str(refusal.retry_after)} if refusal.retry_after else {}
    headers |= {"WWW-Authenticate": "Bearer"} if refusal.status == 401 else {}
    return JSONResponse({"ok": False, "error": str(refusal)}, refusal.status, headers)
