"""The hooks. Each states its rule, failure policy and deadline once, for dispatch and docs."""

from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypeVar

import pluggy

from openclaw.services import Service
from openclaw.values import (
    Allow,
    Ask,
    Context,
    Delta,
    Deny,
    Drop,
    Event,
    Message,
    Model,
    ModelRequest,
    ModelResponse,
    Part,
    Receipt,
    Reply,
    Route,
    Sender,
    ToolCall,
    ToolResult,
    Turn,
)

if TYPE_CHECKING:
    from openclaw.host import Host

hookimpl = pluggy.HookimplMarker("openclaw")
Emit = Callable[[Delta], Awaitable[None]]
Next = Callable[..., Awaitable[Any]]
F = TypeVar("F", bound=Callable[..., Any])
MINUTE, HOUR = 60, 3600


@dataclass(frozen=True)
class Spec:
    rule: Literal["chain", "any", "strictest", "first", "collect", "all"]
    returns: tuple[type, ...]
    on_failure: Literal["skip", "deny", "raise"]
    consequence: str
    deadline: float
    """Seconds for each implementation. A wrapper's clock stops while it awaits `call_next`."""
    many: bool = False
    """The result may be a sequence of `returns`."""


SPECS: dict[str, Spec] = {}


def _stage(spec: Spec) -> Callable[[F], F]:
    def declare(function: F) -> F:
        SPECS[function.__name__] = spec
        return pluggy.HookspecMarker("openclaw")(function)

    return declare


class Hooks(Protocol):
    @_stage(Spec("chain", (Message, Drop), "skip", "it is skipped", 30))
    async def ingest(self, message: Message, host: "Host") -> Message | Drop | None:
        """Change or drop a message before anyone is trusted. Do no costly work here."""

    @_stage(Spec("any", (bool,), "skip", "it is skipped", 30))
    async def dedupe(self, message: Message, host: "Host") -> bool | None:
        """Say whether the message was seen before. The store's unique key has the last word."""

    @_stage(Spec("strictest", (Allow, Deny), "deny", "the message is denied", 30))
    async def authorize(self, message: Message, host: "Host") -> Allow | Deny | None:
        """Let a message in, and give its sender a role.

        A `Deny` wins, no `Allow` means deny, and `guest` wins over `owner`.
        """

    @_stage(Spec("first", (Route,), "raise", "the message fails", 30, many=True))
    async def route(
        self, message: Message, sender: Sender, call_next: Next, host: "Host"
    ) -> Route | Sequence[Route] | None:
        """Choose the agent and session; several routes make a broadcast.

        `call_next` gives a tuple of routes, or None. A wrapper may set a route's `command`, to
        answer with no model call, or its `message`, to strip a directive.
        """

    @_stage(Spec("collect", (Context,), "skip", "it is skipped", 10 * MINUTE))
    async def build_context(self, turn: Turn, host: "Host") -> Context | None:
        """Add prompt sections and tools, withhold tools, or enrich the message.

        It is called for each message that joins a turn. Whatever changes between turns belongs in
        `notes` or `content`, which are stored with the message and ignored when `turn.resumed`.
        If a guard fails here, the turn gets no tools.
        """

    @_stage(Spec("first", (Model,), "raise", "the turn fails", MINUTE, many=True))
    async def select_model(
        self, turn: Turn, call_next: Next, host: "Host"
    ) -> Model | Sequence[Model] | None:
        """Name the models to try, in fallback order. `call_next` gives a tuple, or None."""

    @_stage(Spec("first", (ModelResponse,), "raise", "a retry, or the next model", 2 * HOUR))
    async def call_model(
        self, turn: Turn, request: ModelRequest, emit: Emit, call_next: Next, host: "Host"
    ) -> ModelResponse | None:
        """Call `request.model`, streaming through `emit`; abstain if it is not yours.

        Raise `ModelError` to have the next model tried, or any other `OpenClawError` to end the
        turn with its message. To replace the history, a wrapper appends a `summary` entry with
        `host.append` and passes `await host.history(turn)` on in the request.
        """

    @_stage(Spec("strictest", (Allow, Ask, Deny), "deny", "the call is denied", 2 * MINUTE))
    async def before_tool(
        self, turn: Turn, call: ToolCall, host: "Host"
    ) -> Allow | Ask | Deny | None:
        """Judge a call whose arguments are valid. It cannot be rewritten.

        `Deny` beats `Ask` beats `Allow`. A guest's call needs an `Allow`. After an approval the
        call is judged again.
        """

    @_stage(Spec("first", (ToolResult,), "raise", "the model gets an error result", HOUR))
    async def run_tool(
        self, turn: Turn, call: ToolCall, call_next: Next, host: "Host"
    ) -> ToolResult | None:
        """Run a call that was allowed; abstain if it is not yours. `@tool` does this for you."""

    @_stage(Spec("chain", (Reply,), "raise", "the reply is withheld, with a notice", 2 * MINUTE))
    async def format_reply(
        self, turn: Turn, reply: Reply, partial: bool, host: "Host"
    ) -> Reply | None:
        """Change a reply. The channel's markup and splitting come afterwards.

        Taking `partial` declares that you are safe for unfinished text, and you are then also
        called on it. While any implementation does not take it, no text is streamed.
        """

    @_stage(Spec("first", (Receipt,), "raise", "it is retried from the outbox", 5 * MINUTE))
    async def deliver(self, part: Part, call_next: Next, host: "Host") -> Receipt | None:
        """Send one part; abstain if its chat is not yours. On failure raise `DeliveryError`."""

    @_stage(Spec("all", (), "raise", "it is retried from its cursor", 5 * MINUTE))
    async def persist(self, events: Sequence[Event], host: "Host") -> None:
        """Take committed events, in order, from the first one stored.

        After a crash some may come again, and several processes may see the same ones.
        """

    @pluggy.HookspecMarker("openclaw")
    def lifespan(self, host: "Host") -> AsyncIterator[Service | Sequence[Service] | None]:
        """An async generator: set up, yield the plugin's services once, then clean up.

        The store starts first and stops last. A plugin whose setup raises, or takes more than
        a minute, is set aside.
        """
