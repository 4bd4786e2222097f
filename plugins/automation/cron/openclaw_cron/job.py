"""A job as its maker describes it, in the original's shape."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal

from pydantic import Field

from openclaw import Config, OpenClawError, ThinkingLevel
from openclaw.kit.chats import account_id, known_agent
from openclaw.services import RequestError

from .schedule import At, Schedule, settled
from .shape import Json, Shape
from .times import users_zone

NAME_CHARS = 60
Words = Annotated[str, Field(max_length=20_000)]
Label = Annotated[str, Field(max_length=200)]
WORDS_KEY = {"systemEvent": "text", "agentTurn": "message"}


class Payload(Shape):
    kind: Literal["systemEvent", "agentTurn"]
    text: Words | None = None
    message: Words | None = None
    model: Label | None = None
    fallbacks: Annotated[tuple[Label, ...], Field(max_length=20)] | None = None
    thinking: ThinkingLevel | None = None
    light_context: bool | None = None
    timeout_seconds: float | None = Field(default=None, ge=0)
    tools_allow: tuple[str, ...] | None = None

    @property
    def words(self) -> str:
        return self.message or self.text or ""

    @property
    def chooses_how(self) -> bool:
        """Whether it names models, thinking or a time limit."""
        chosen = self.model, self.fallbacks, self.thinking, self.timeout_seconds
        return any(choice is not None for choice in chosen)


class Destination(Shape):
    mode: Literal["announce", "webhook", "none"] = "announce"
    channel: Label | None = None
    to: str | None = None
    account_id: Label | None = None
    thread_id: Label | None = None


class Delivery(Destination):
    best_effort: bool | None = None


class FailureAlert(Destination):
    enabled: bool = True
    after: int = Field(default=2, ge=1)
    cooldown_ms: int = Field(default=3_600_000, ge=0)


class Job(Shape):
    id: str = Field(pattern=r"^[a-z0-9][a-z0-9_.-]{0,63}$")
    name: Label
    description: Words | None = None
    enabled: bool = True
    agent_id: Label | None = None
    session_key: str | None = Field(default=None, max_length=500)
    delete_after_run: bool | None = None
    schedule: Schedule
    session_target: str = Field(pattern="^(main|isolated|current|session:.{1,500})$")
    wake_mode: Literal["now", "next-heartbeat"] = "now"
    payload: Payload
    delivery: Delivery = Field(default_factory=Delivery)
    failure_alert: Literal[False] | Json | None = None

    @property
    def is_one_off(self) -> bool:
        return isinstance(self.schedule, At)

    def meant_agent(self, config: Config) -> str | None:
        named = (self._named_session or "").lower().split(":")
        holder = named[1] if named[0] == "agent" and len(named) > 2 else None
        agent = self.agent_id or holder or config.default_agent
        return agent and account_id(agent)

    def agent(self, config: Config) -> str:
        """The same, if there is such an agent."""
        try:
            return known_agent(config, self.meant_agent(config))
        except OpenClawError as error:
            raise RequestError(str(error)) from None

    def session(self, config: Config) -> str:
        name = "main" if self.session_target == "main" else f"cron:{self.id}"
        return self._named_session or f"agent:{self.agent(config)}:{name}"

    @property
    def _named_session(self) -> str | None:
        if self.session_target == "current":
            return self.session_key
        return self.session_target.partition(":")[2] or None

    def idle_fields(self) -> Iterator[str]:
        """Those that are kept, and do nothing."""
        parts = {"schedule.": self.schedule, "payload.": self.payload, "delivery.": self.delivery}
        for path, part in ({"": self} | parts).items():
            yield from (path + key for key, value in (part.model_extra or {}).items() if value)


def build(fields: Json, config: Config, now: int) -> Job:
    """From respelt fields. What is left out gets its default."""
    if fields.get("trigger"):
        raise RequestError("A trigger script is not supported. Put the condition in the message.")
    payload = dict(fields.get("payload", {}))
    if (kind := payload.setdefault("kind", "agentTurn")) not in [*WORDS_KEY]:
        raise RequestError(f'A "{kind}" payload is not supported. Give the agent a message.')
    if not isinstance(words := payload.pop("message", None), str) or not words.strip():
        raise RequestError("A job needs a message: what to say or do when it is due. Give one.")
    usual = "main" if kind == "systemEvent" else "isolated"
    zone = users_zone(config, str(fields.get("agentId", "")))
    job = Job.read(
        {"name": " ".join(words.split())[:NAME_CHARS].strip(), "sessionTarget": usual}
        | fields
        | {"payload": payload | {WORDS_KEY[kind]: words}}
        | {"schedule": settled(fields.get("schedule", {}), zone, now)}
    )
    FailureAlert.read(job.failure_alert or {})
    if job.session_target == "current" and not job.session_key:
        job = job.but(session_target="isolated")
    return (
        job.but(delete_after_run=True) if job.is_one_off and job.delete_after_run is None else job
    )


def patched(job: Job, patch: Json) -> Json:
    """The job's fields, as `build` takes them, under a respelt patch. None removes a field."""
    old = job.dump()
    old["payload"] |= {"text": None, "message": job.payload.words}
    schedule, delivery = patch.get("schedule", {}), patch.get("delivery", {})
    if schedule.get("kind", job.schedule.kind) != job.schedule.kind:
        old |= {"schedule": {}, "deleteAfterRun": None}
    elif schedule.get("everyMs") not in (None, old["schedule"].get("everyMs")):
        old["schedule"]["anchorMs"] = None
    mode = delivery.get("mode", job.delivery.mode)
    if mode != job.delivery.mode and "webhook" in (mode, job.delivery.mode):
        old["delivery"] = {}
    elif delivery.get("to", job.delivery.to) != job.delivery.to:
        old["delivery"]["threadId"] = None
    merged: Json = _merged(old, patch)
    return merged


def without_nulls(fields: Json) -> Json:
    return dict(_merged({}, fields))


def _merged(old: Any, new: Any) -> Any:
    if not isinstance(new, dict):
        return new
    old = old if isinstance(old, dict) else {}
    both = old | {key: _merged(old.get(key), value) for key, value in new.items()}
    return {key: value for key, value in both.items() if value is not None}
