"""Who decided what for the message in hand, for `openclaw trace`."""

from contextvars import ContextVar

from openclaw.config import Config
from openclaw.errors import describe
from openclaw.values import Context, Json, Model

TRACE: ContextVar[list[Json] | None] = ContextVar("trace", default=None)
TRACE_LIMIT = 1000
GIST = ("reason", "session_key", "command", "stop_reason", "message_id")


def record(config: Config, hook: str, plugin: str, seconds: float, said: object) -> None:
    trace = TRACE.get()
    if trace is not None and len(trace) < TRACE_LIMIT:
        trace.append(span := {"hook": hook, "plugin": plugin, "ms": round(1000 * seconds, 2)})
        if said is not None:
            span["said"] = config.redact(_gist(said))[:500]


def _gist(said: object) -> str:
    """A few words for the trace, and none of the conversation."""
    if type(said) is Context:
        return "Context"
    if isinstance(said, BaseException):
        return f"failed: {describe(said)}"
    if isinstance(said, tuple):
        return ", ".join(map(_gist, said))
    if isinstance(said, bool):
        return str(said)
    if isinstance(said, Model):
        return f"Model {said.ref}"
    fields = getattr(said, "__dict__", {})
    return " ".join([type(said).__name__, *filter(None, map(fields.get, GIST))])
