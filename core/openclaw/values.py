"""The frozen values that cross hooks. Times are seconds since the epoch."""

import json
from collections.abc import Callable
from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, SecretStr

Json = dict[str, Any]
Role = Literal["owner", "guest"]
QueueMode = Literal["followup", "steer", "collect", "interrupt", "immediate"]
ThinkingLevel = Literal[
    "off", "minimal", "low", "medium", "high", "xhigh", "adaptive", "max", "ultra"
]


class Value(BaseModel):
    """Frozen and serialisable. Make a changed one with `model_copy(update=...)`."""

    model_config = ConfigDict(frozen=True, extra="forbid")


# A message comes in


class Chat(Value):
    """A place where messages are said. `channel`, `account`, `id` and `thread` address it."""

    channel: str
    id: str
    account: str = "default"
    kind: Literal["direct", "group", "channel"] = "direct"
    thread: str | None = None
    thread_kind: Literal["thread", "topic"] = "thread"
    space: str | None = Field(
        default=None, description="The guild, team or server that holds the chat."
    )
    title: str = ""

    @property
    def key(self) -> str:
        return json.dumps([self.channel, self.account, self.id], ensure_ascii=False)


class Sender(Value):
    """Who wrote a message."""

    id: str
    aliases: tuple[str, ...] = Field(
        default=(), description="Other ids that the platform proves theirs, for allow lists."
    )
    name: str = ""
    username: str = ""
    is_bot: bool = False
    groups: tuple[str, ...] = Field(
        default=(), description="The platform's own roles, such as Discord's."
    )
    role: Role = Field(default="guest", description="Set from the `Allow` that `authorize` gave.")


class Attachment(Value):
    """A file that comes with a message or goes with a reply."""

    name: str = ""
    media_type: str = "application/octet-stream"
    size: int | None = None
    path: Path | None = None
    url: str | None = None
    ref: str | None = Field(
        default=None, description="The channel's handle for a file not yet fetched."
    )
    voice: bool = False


class Options(Value):
    """What the surface that took a message asks of its turn."""

    agent: str | None = None
    session: str | None = Field(default=None, description="A session's key or id, or a new name.")
    model: str | None = None
    thinking: ThinkingLevel | None = None
    verbose: Literal["off", "on", "full"] | None = Field(
        default=None, description="Whether tool calls, and their results, are shown in the chat."
    )
    timeout: float | None = None
    queue: QueueMode | None = None
    instructions: str = Field(default="", description="Added to the system prompt.")
    deliver: bool = Field(default=True, description="False: the caller reads the outcome instead.")
    deliver_to: Chat | None = None
    deliver_failure: bool = Field(
        default=True, description="False: if it fails, the caller says so instead."
    )


class Message(Value):
    """One incoming message, in the same shape for every channel."""

    id: str = Field(description="The platform's id. A chat's second message with it is a copy.")
    chat: Chat
    sender: Sender
    text: str = ""
    attachments: tuple[Attachment, ...] = ()
    sent_at: float | None = None
    reply_to: str | None = None
    quoted: str = Field(default="", description="The text of the message that it replies to.")
    reaction: str = Field(default="", description="It is only this emoji, put on `reply_to`.")
    album: str | None = Field(default=None, description="Messages that share it were sent as one.")
    mentioned: bool = Field(default=False, description="It names the bot, or replies to it.")
    vouched: bool = Field(default=False, description="The surface has itself proved `sender.role`.")
    automatic: str = Field(
        default="", description="What sent it for its sender, such as `cron`. It runs no command."
    )
    untrusted: str = Field(
        default="", description="Its source, if outside text: `a webhook`. It runs no command."
    )
    quoted_untrusted: str = Field(default="", description="The same for `quoted`.")
    options: Options = Field(default_factory=Options)
    metadata: Json = Field(default_factory=dict, description="Plugins' own facts, by plugin id.")

    @property
    def key(self) -> str:
        chat = self.chat
        return json.dumps([chat.channel, chat.account, chat.id, self.id], ensure_ascii=False)

    @property
    def is_private(self) -> bool:
        """Whether only the owner wrote it, and only the owner will read the answer."""
        return self.sender.role == "owner" and self.chat.kind == "direct"


class Drop(Value):
    """Discards a message before it is authorised."""

    reason: str


class Allow(Value):
    """Lets a message in, with the sender's `role`, or lets a tool call run."""

    role: Role = "guest"
    reason: str = ""


class Deny(Value):
    """Refuses a message or a tool call."""

    reason: str
    reply: str = Field(
        default="", description="Sent to a refused message's chat; nothing if empty."
    )


class Ask(Value):
    """Parks the turn until the owner answers."""

    reason: str
    detail: str = Field(default="", description="The whole command or diff.")
    binding: str = Field(
        default="", description="What else must not change, such as a script's hash."
    )
    expires_in: float = 1800


class Route(Value):
    """Which agent answers, in which session, and what happens while that session is busy."""

    agent: str
    session_key: str
    queue: QueueMode = Field(
        default="followup",
        description="`followup`: a turn of its own. `collect`: one turn with the sender's other "
        "waiting messages. `steer`: the same, and it may join the sender's running turn. "
        "`interrupt`: stops what came before. `immediate`: a `command` that skips the queue.",
    )
    delay: float = Field(default=0, description="Seconds to wait for more from the same sender.")
    reset_before: float | None = Field(
        default=None, description="Reset a session idle since before this."
    )
    command: str | None = Field(
        default=None, description="A `Command` service that answers, not a model."
    )
    message: Message | None = Field(
        default=None, description="What this turn gets instead of the message."
    )


# The conversation


class Text(Value):
    """Words."""

    type: Literal["text"] = "text"
    text: str


class Image(Value):
    """A picture."""

    type: Literal["image"] = "image"
    media_type: str
    data: str = Field(description="Base64.")


class Thinking(Value):
    """A model's reasoning. It is never part of a reply."""

    type: Literal["thinking"] = "thinking"
    text: str = ""
    signature: str | None = None
    redacted: bool = False


class ToolCall(Value):
    """A request to run a tool."""

    type: Literal["tool_call"] = "tool_call"
    id: str
    name: str
    arguments: Json = Field(default_factory=dict)
    malformed: str | None = Field(
        default=None, description="The raw arguments, if not a JSON object."
    )
    signature: str | None = None


Block = Annotated[Text | Image | Thinking | ToolCall, Field(discriminator="type")]


class Usage(Value):
    """Tokens, counted once each: `input` leaves out the cached ones."""

    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    cost: float | None = Field(default=None, description="US dollars; None when no price is known.")

    @property
    def total(self) -> int:
        return self.input + self.output + self.cache_read + self.cache_write

    def __add__(self, other: "Usage") -> "Usage":
        costs = [usage.cost for usage in (self, other) if usage.cost is not None]
        return Usage(
            input=self.input + other.input,
            output=self.output + other.output,
            cache_read=self.cache_read + other.cache_read,
            cache_write=self.cache_write + other.cache_write,
            cost=sum(costs) if costs else None,
        )


class _Content(Value):
    content: tuple[Block, ...] = ()

    @property
    def text(self) -> str:
        return "\n\n".join([block.text for block in self.content if block.type == "text"])

    @property
    def calls(self) -> tuple[ToolCall, ...]:
        return tuple([block for block in self.content if block.type == "tool_call"])


class Entry(_Content):
    """One item of a session's history. Entries are only ever appended."""

    role: Literal["user", "assistant", "tool", "summary"]
    number: int = Field(
        default=0, description="Its place in the session, from 1. The store sets it."
    )
    at: float = 0
    turn_id: str = ""
    sender: Sender | None = None
    untrusted: str = Field(default="", description="That of the message that it holds.")
    notes: tuple[str, ...] = Field(
        default=(), description="Shown to the model before a user's words."
    )
    model: str | None = None
    usage: Usage | None = None
    call_id: str | None = None
    tool: str | None = None
    is_error: bool = False
    replaces: int = Field(
        default=0, description="A summary stands in for the entries up to this number."
    )


class Session(Value):
    """A conversation. A reset keeps the `key` and `settings` and gives a new `id`."""

    key: str
    id: str
    agent: str
    created_at: float
    updated_at: float
    entries: int = 0
    usage: Usage = Field(default_factory=Usage)
    chat: Chat | None = Field(default=None, description="Where a person last wrote to it from.")
    settings: Json = Field(default_factory=dict, description="Such as `model` and `thinking`.")

    @property
    def background(self) -> str:
        """`cron`, `hook`, `heartbeat` or `subagent`, if its key says that it is such a one."""
        kind = "".join(self.key.split(":")[2:-1][:1])
        return kind if kind in ("cron", "hook", "heartbeat", "subagent") else ""


# What the model is shown


class Section(Value):
    """A part of the system prompt. It should not change from turn to turn."""

    name: str
    text: str
    brief: str | None = Field(
        default=None, description="What a model with a small window gets instead."
    )
    order: int = Field(default=500, description="Lower comes first.")
    plugin: str = ""


class Tool(Value):
    """A tool as it is offered. `@tool` makes one from a function."""

    name: str
    description: str
    parameters: Json = Field(description="A JSON Schema.")
    group: str | None = Field(default=None, description="Its policy group, such as `fs`.")
    aliases: tuple[str, ...] = ()
    repeatable: bool = Field(default=False, description="Safe to run again after a crash.")
    guest_safe: bool = Field(default=False, description="Guests and groups may use it.")
    confined: bool = Field(default=False, description="It stays within `Confinement.walls`.")
    rare: bool = Field(default=False, description="The model looks its schema up when needed.")
    timeout: float | None = Field(
        default=None, description="Seconds; replaces the `run_tool` deadline."
    )
    prepare: Callable[[Json], Json] | None = Field(
        default=None,
        exclude=True,
        description="Respells arguments before they are validated and judged.",
    )
    plugin: str = ""


class ToolFilter(Value):
    """Withholds tools. Patterns are globs on a name, an alias or `group:<group>`, in any case."""

    reason: str
    allow: tuple[str, ...] = ("*",)
    deny: tuple[str, ...] = ()

    def permits(self, tool: Tool) -> bool:
        return _permits(tuple(self.allow), tuple(self.deny), tool.group, tool.name, *tool.aliases)


@lru_cache(1024)
def _permits(allow: tuple[str, ...], deny: tuple[str, ...], group: str | None, *names: str) -> bool:
    names += (f"group:{group}",) if group else ()

    def matches(patterns: tuple[str, ...]) -> bool:
        return any(fnmatchcase(n.lower(), p.lower()) for n in names for p in patterns)

    return matches(allow) and not matches(deny)


class Context(Value):
    """One plugin's share of a turn's prompt."""

    sections: tuple[Section, ...] = ()
    tools: tuple[Tool, ...] = ()
    filters: tuple[ToolFilter, ...] = ()
    notes: tuple[str, ...] = Field(
        default=(), description="Stored with this message: time, recall."
    )
    content: tuple[Block, ...] = Field(
        default=(), description="Added to this message: images, documents."
    )


class Turn(Value):
    """One message on its way to an answer."""

    id: str
    message: Message
    route: Route
    session: Session
    workspace: Path
    resumed: bool = Field(default=False, description="Its message is already in the history.")
    tools: tuple[Tool, ...] = Field(
        default=(), description="Those permitted; empty in `build_context`."
    )

    @property
    def sender(self) -> Sender:
        return self.message.sender

    @property
    def agent(self) -> str:
        return self.route.agent


class Price(Value):
    """US dollars for a million tokens."""

    input: float = 0
    output: float = 0
    cache_read: float = 0
    cache_write: float = 0


class Model(Value):
    """A model, and how to reach it."""

    provider: str
    id: str
    api: str | None = Field(
        default=None,
        description="The wire format, such as `openai-completions`. `cli` is a program that has "
        "its own tools and login.",
    )
    base_url: str | None = None
    context_window: int | None = None
    max_tokens: int | None = None
    reasoning: bool = False
    images: bool = True
    price: Price | None = None
    thinking: ThinkingLevel | None = None
    idle_timeout: float = Field(
        default=300, description="Seconds of silence before a call is given up."
    )
    params: Json = Field(default_factory=dict, description="Sent as they are: `temperature`.")
    compat: Json = Field(default_factory=dict, description="Quirks of the server.")

    @property
    def ref(self) -> str:
        return f"{self.provider}/{self.id}"


class ModelRequest(Value):
    """One call to one model. Every tool call in `history` is followed by its result."""

    model: Model
    sections: tuple[Section, ...] = ()
    history: tuple[Entry, ...]
    tools: tuple[Tool, ...] = ()
    purpose: str = Field(
        default="turn", description="Anything else is a plugin's own call: `summary`."
    )
    api_key: SecretStr | None = Field(default=None, exclude=True)
    headers: dict[str, SecretStr] = Field(default_factory=dict, exclude=True)

    @property
    def system(self) -> str:
        return "\n\n".join(section.text for section in self.sections if section.text)


class Delta(Value):
    """A streamed piece of a response. `restart` takes back all that this call has emitted."""

    kind: Literal["text", "thinking", "restart"] = "text"
    text: str = ""


class ModelResponse(_Content):
    """A model's whole response."""

    usage: Usage = Field(default_factory=Usage)
    stop_reason: Literal["stop", "tool_calls", "length", "filtered"] = "stop"
    model: str = Field(
        default="", description="The `ref` of the model that answered. The core sets it."
    )


class ToolResult(Value):
    """What a tool gives back. The model sees `text` and `images`; `details` is for programs."""

    text: str = ""
    images: tuple[Image, ...] = ()
    details: Json = Field(default_factory=dict)
    untrusted: str = Field(default="", description="Its source, if outside text: `a web page`.")
    is_error: bool = False


# The answer goes out


class Button(Value):
    """A button under a reply. Pressing it says `text` as the person who pressed."""

    label: str
    text: str


class Reply(Value):
    """An answer, in Markdown. One with no text and no attachments sends nothing."""

    text: str = ""
    attachments: tuple[Attachment, ...] = ()
    buttons: tuple[Button, ...] = ()
    reply_to: str | None = None
    silent: bool = Field(default=False, description="Deliver it without a notification sound.")
    is_error: bool = False


class Part(Reply):
    """One platform message, from the outbox. `text` is in the channel's `markup`."""

    chat: Chat
    id: str = Field(
        default="", description="The same on every attempt: use it as the idempotency key."
    )
    markup: str = "markdown"
    plain: str | None = Field(
        default=None, description="Sent instead if the platform rejects the markup."
    )
    turn_id: str = ""
    created_at: float = 0
    attempts: int = Field(default=0, description="How many attempts came before this one.")
    unconfirmed: int = Field(default=0, description="How many of those got no answer.")
    possible_repeat: bool = Field(default=False, description="An earlier attempt may have arrived.")
    preview: bool = Field(default=False, description="An edit or a deletion will follow it.")


class Receipt(Value):
    """The platform took a part."""

    message_id: str | None = None


# What happened


class Admission(Value):
    """What became of a received message. It is stored by the time this is returned."""

    status: Literal["accepted", "duplicate", "dropped", "denied", "failed"]
    reason: str = ""
    turn_ids: tuple[str, ...] = ()


class Approval(Value):
    """A tool call that waits for the owner, or the owner's answer to it."""

    id: str
    turn_id: str
    session_key: str
    call: ToolCall
    ask: Ask
    expires_at: float
    allowed: bool | None = None
    answered_by: str = ""


class Outcome(Value):
    """How a turn ended."""

    status: Literal["answered", "failed", "aborted"]
    reply: Reply
    session_key: str
    session_id: str = ""
    model: str | None = None
    usage: Usage = Field(default_factory=Usage)
    stop_reason: str = "stop"


class Event(Value):
    """A committed fact, for `persist`. More kinds may be added: ignore those you do not know."""

    seq: int
    at: float
    kind: str = Field(
        description="`message.received`, `message.duplicate`, `entry.appended`, `tool.started`, "
        "`tool.finished`, `approval.requested`, `approval.answered`, `turn.finished`, `part.sent`, "
        "`part.failed`, `part.dead`, `session.reset` or `session.deleted`."
    )
    message_key: str | None = None
    turn_id: str | None = None
    agent: str | None = None
    session_key: str | None = None
    session_id: str | None = None
    entry: Entry | None = None
    data: Json = Field(default_factory=dict)


class Progress(Value):
    """A running turn's news, for `host.watch`. It is not stored. More kinds may be added."""

    kind: Literal[
        "started", "text", "thinking", "retry", "tool_call", "tool_result", "parked", "finished"
    ]
    turn: Turn
    text: str = Field(
        default="",
        description="`text`: this response so far, after `format_reply`. `thinking`: a new piece. "
        "`retry`: why the text shown so far is void.",
    )
    call: ToolCall | None = None
    result: ToolResult | None = None
    approval: Approval | None = None
    outcome: Outcome | None = None
