"""What a request asks, in one shape for both APIs, and the fields that they share."""

import json
import re
from dataclasses import dataclass, field
from typing import Any, Literal, cast, get_args

from openclaw import Entry, ThinkingLevel, Tool, ToolCall
from openclaw.services import RequestError, read_json

from .fields import Fields, shown
from .files import File, read_file

ROLES = ("system", "developer", "user", "assistant")
TEXTS = ("text", "input_text", "output_text", "refusal")
PARTS = (*TEXTS, "image_url", "input_image", "file", "input_file", "input_audio")
LONGEST_NAME = 256
MOST_TOKENS = 10_000_000


@dataclass
class Said:
    """One message of the client's conversation."""

    role: Literal["user", "assistant", "tool"]
    text: str = ""
    files: list[File] = field(default_factory=list)
    calls: list[ToolCall] = field(default_factory=list)
    call_id: str | None = None


@dataclass
class Wishes:
    """What a request asks of its turn beyond `Options`. It is stored with the message."""

    tools: tuple[Tool, ...] = ()
    one_call: bool = False
    params: dict[str, float] = field(default_factory=dict)
    max_tokens: int | None = None
    entries: tuple[Entry, ...] = ()
    """They go into the history before the message."""
    needs_history: bool = False
    digest: str = ""
    """Of a request with an Idempotency-Key."""


@dataclass
class Question:
    family: str
    """How the names of its sessions begin."""
    model: str
    user: str | None
    stream: bool
    wishes: Wishes
    said: list[Said] = field(default_factory=list)
    instructions: list[str] = field(default_factory=list)
    thinking: ThinkingLevel | None = None
    previous_turn: str | None = None

    @classmethod
    def read(cls, body: Fields, family: str, *limits: str) -> "Question":
        """The fields that both APIs spell alike. `limits` names those that cap the tokens."""
        if len(user := body.get("user", str) or "") > LONGEST_NAME or "\0" in user:
            raise body.wrong("user", f"must be a name of at most {LONGEST_NAME} characters")
        sampling = {"temperature": body.number("temperature", 0, 2)}
        sampling["top_p"] = body.number("top_p", 0, 1)
        caps = [int(cap) for name in limits if (cap := body.number(name, 1, MOST_TOKENS))]
        wishes = Wishes(
            one_call=body.get("parallel_tool_calls", bool) is False,
            params={name: value for name, value in sampling.items() if value is not None},
            max_tokens=min(caps, default=None),
        )
        model = body.get("model", str) or "openclaw"
        return cls(family, model, user.strip() or None, bool(body.get("stream", bool)), wishes)

    def add_message(self, role: str, message: Fields, content: str = "content") -> None:
        text, files = _read_content(message, content)
        if files and role not in ("user", "tool"):
            raise message.wrong(content, "has a file. Put it in a user's message")
        if role in ("system", "developer"):
            self.instructions.append(text)
        elif role == "assistant":
            answer = self._answer()
            answer.text = f"{answer.text}\n\n{text}".strip()
        else:
            self.said.append(Said("user" if role == "user" else "tool", text, files))

    def add_result(self, call_id: str, message: Fields, content: str) -> None:
        self.add_message("tool", message, content)
        self.said[-1].call_id = call_id

    def add_call(self, call_id: str, function: Fields) -> None:
        call = ToolCall(id=call_id, name=function.need("name", str))
        arguments = function.get("arguments", str) or "{}"
        try:
            call = call.model_copy(update={"arguments": read_json(arguments)})
        except RequestError:  # a model wrote them, so the client is not at fault
            call = call.model_copy(update={"malformed": arguments})
        self._answer().calls.append(call)

    def _answer(self) -> Said:
        """An assistant's words and calls that follow each other are one response."""
        if not self.said or self.said[-1].role != "assistant":
            self.said.append(Said("assistant"))
        return self.said[-1]

    def add_tools(self, body: Fields) -> None:
        tools: dict[str, Tool] = {}
        for declared in body.each("tools"):
            declared.choice("type", ("function",), "function")
            function = _function(declared)
            if not re.fullmatch(r"[\w.-]{1,128}", name := function.need("name", str), re.A):
                raise function.wrong("name", "must be 1 to 128 letters, digits, or _ . -")
            if name in tools:
                raise function.wrong("name", f"repeats {shown(name)}. Give each tool its own")
            tools[name] = Tool(
                name=name,
                description=function.get("description", str) or "",
                parameters=function.get("parameters", dict) or {"type": "object", "properties": {}},
            )
        self.wishes.tools = self._chosen(body, tools)

    def _chosen(self, body: Fields, tools: dict[str, Tool]) -> tuple[Tool, ...]:
        if isinstance(body.data.get("tool_choice"), dict):
            body.inner("tool_choice").choice("type", ("function",))
            names = [_function(body.inner("tool_choice")).need("name", str)]
            choice = "required"
        else:
            choice = body.choice("tool_choice", ("auto", "none", "required"), "auto")
            names = [] if choice == "none" else list(tools)
        if choice == "required":
            if not names or names[0] not in tools:
                raise body.wrong("tool_choice", "asks for a tool that is not in `tools`. Add it")
            self.instructions.append(f"Answer with a call to the tool {' or '.join(names)}.")
        return tuple(tools[name] for name in names)

    def add_format(self, wanted: Fields, schema: dict[str, Any] | None) -> None:
        if wanted.choice("type", ("text", "json_object", "json_schema"), "text") != "text":
            fitting = f" It must fit this schema: {json.dumps(schema)}" if schema else ""
            self.instructions.append(
                f"Reply with one JSON object alone, in no code fence.{fitting}"
            )

    def add_effort(self, holder: Fields, name: str) -> None:
        if holder.get(name, str):
            effort = holder.choice(name, ("none", *get_args(ThinkingLevel)))
            self.thinking = cast(ThinkingLevel, "off" if effort == "none" else effort)

    def check_ending(self, body: Fields, name: str) -> None:
        last = self.said[-1] if self.said else None
        if last is None or last.role == "assistant":
            raise body.wrong(name, "must end with a user's message or a tool's result")
        if last.role == "user" and not (last.text.replace("\0", "").strip() or last.files):
            raise body.wrong(name, "ends with an empty message. Give it text or a file")


def _function(holder: Fields) -> Fields:
    """Chat Completions nests what Responses spreads out."""
    return holder.inner("function") if "function" in holder.data else holder


def _read_content(message: Fields, name: str) -> tuple[str, list[File]]:
    content = message.data.get(name)
    if content is None or isinstance(content, str):
        return content or "", []
    if not isinstance(content, list):
        raise message.wrong(name, f"must be a string or a list of parts, not {shown(content)}")
    texts, files = [], []
    for part in message.each(name):
        if (kind := part.choice("type", PARTS)) in TEXTS:
            texts.append(part.need("refusal" if kind == "refusal" else "text", str))
        else:
            files.append(_read_file_part(kind, part))
    return "\n".join(texts), files


def _read_file_part(kind: str, part: Fields) -> File:
    if "source" in part.data:  # the original's spelling
        source = part.inner("source")
        name, media_type = source.get("filename", str), source.get("media_type", str)
        return read_file(source, "data", name, media_type or "")
    if kind == "input_audio":
        audio = part.inner("input_audio")
        return read_file(audio, "data", f"audio.{audio.get('format', str) or 'wav'}")
    if kind in ("file", "input_file"):
        file = part.inner("file") if kind == "file" else part
        return read_file(file, "file_data", file.get("filename", str))
    if isinstance(part.data.get("image_url"), dict):
        return read_file(part.inner("image_url"), "url")
    return read_file(part, "image_url")
