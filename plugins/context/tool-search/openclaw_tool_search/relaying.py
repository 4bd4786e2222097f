"""Turns `tool_call` into the call that it stands for, and back.

Guards, approvals and the history see only the real call. The model sees only the listed tool.
"""

from collections.abc import Collection
from contextlib import suppress

from openclaw import Block, Entry, ModelResponse, ToolCall
from openclaw.services import RequestError, read_json

RELAY = "tool_call"
_NAME_KEYS, _ARGUMENT_KEYS = ("id", "name", "tool"), ("args", "arguments")


def unwrapped(response: ModelResponse) -> ModelResponse:
    if not any(call.name == RELAY for call in response.calls):
        return response
    return response.model_copy(update={"content": tuple(map(_real, response.content))})


def wrapped(entry: Entry, names: Collection[str]) -> Entry:
    def relayed(block: Block) -> Block:
        if not (isinstance(block, ToolCall) and block.name in names):
            return block
        arguments = {"id": block.name, "args": block.arguments}
        return block.model_copy(update={"name": RELAY, "arguments": arguments})

    if entry.role != "assistant" or not any(call.name in names for call in entry.calls):
        return entry
    return entry.model_copy(update={"content": tuple(map(relayed, entry.content))})


def _real(block: Block) -> Block:
    """Models also send the arguments as a string, or beside the name."""
    if not (isinstance(block, ToolCall) and block.name == RELAY):
        return block
    given = dict(block.arguments)
    if not (key := next((k for k in _NAME_KEYS if isinstance(given.get(k), str)), None)):
        return block
    name = given.pop(key)
    arguments = next((given[k] for k in _ARGUMENT_KEYS if k in given), given) or {}
    if isinstance(arguments, str):
        with suppress(RequestError):
            arguments = read_json(arguments)
    if not isinstance(arguments, dict):
        return block.model_copy(update={"name": name, "arguments": {}, "malformed": str(arguments)})
    return _real(block.model_copy(update={"name": name, "arguments": arguments}))
