"""Takes known secrets out of what enters a turn, so that nothing stored or sent can hold one."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from openclaw.config import Config
from openclaw.values import Block, Entry, Message, Text, Thinking, ToolCall, Value

V = TypeVar("V", bound=Value)
WITHHELD = "[redacted key]"
"""The mask in a call's arguments. Such a call is refused: it is no longer what was meant."""


def redacted(config: Config, value: V, *fields: str) -> V:
    return _changed(config.redact, value, *fields)


def message(config: Config, said: Message) -> Message:
    if said.options.instructions:
        said = said.model_copy(update={"options": redacted(config, said.options, "instructions")})
    return redacted(config, said, "text", "quoted", "untrusted", "quoted_untrusted", "metadata")


def entry(config: Config, made: Entry) -> Entry:
    content = tuple(_block(config, block) for block in made.content)
    return redacted(config, made, "notes").model_copy(update={"content": content})


def call(config: Config, asked: ToolCall) -> ToolCall:
    redact = partial(config._secrets.redact_within, mask=WITHHELD)
    return _changed(redact, asked, "name", "arguments", "malformed")


def _block(config: Config, block: Block) -> Block:
    if isinstance(block, ToolCall):
        return call(config, block)
    if isinstance(block, Thinking) and (text := config.redact(block.text)) != block.text:
        return Thinking(text=text)  # its signature no longer fits
    return redacted(config, block, "text") if isinstance(block, Text) else block


def _changed(redact: Callable[[Any], Any], value: V, *fields: str) -> V:
    changes = {}
    for name in fields:
        if (old := getattr(value, name)) and (new := redact(old)) != old:
            changes[name] = new
    return value.model_copy(update=changes) if changes else value
