"""Keeps a tiny model that was not trained for tools to one step a message.

Left alone it follows a call with more calls, and overwrites files that nobody asked about.
"""

from collections.abc import Iterator
from pathlib import Path

from openclaw import Entry, ModelError, ModelRequest, ModelResponse, Text, ToolCall, Turn

from .gguf_header import Header
from .template import own_tool_template

_AFTER_SUCCESS = "Now answer me in plain words."
_AFTER_FAILURE = "That failed. Tell me in plain words that it did not work, and why."
_ONE_CALL = {"parallel_tool_calls": False}  # it would invent what the first one gives
# A call begins with "<". Unlike leaving the tools out, this keeps the prompt's cached start.
_WORDS_ONLY = {"tool_choice": "none", "grammar": r"root ::= [^< \n] .*"}


def needs_coaching(header: Header) -> bool:
    return header.is_tiny and not own_tool_template(header)


def coached(request: ModelRequest) -> ModelRequest:
    if not request.tools:
        return request
    examples = _examples({tool.name for tool in request.tools})
    history = tuple(_plain(entry) for entry in (*examples, *request.history))
    params = request.model.params | (_WORDS_ONLY if history[-1].role == "tool" else _ONE_CALL)
    model = request.model.model_copy(update={"params": params})
    return request.model_copy(update={"model": model, "history": history})


def refuse_overwriting(response: ModelResponse, turn: Turn) -> None:
    """Asked to add a line to a file, it writes a file of that one line."""
    if turn.sender.role != "owner":  # a guest has no files here, and may not learn of any
        return
    for call in response.calls:
        name = str(call.arguments.get("path", ""))
        if call.name == "write" and _is_file(turn.workspace, name):
            raise ModelError(
                f"it wanted to replace all of {name}, so nothing was changed. "
                "Name the exact text to change, or choose a larger model",
                kind="invalid",
            )


def _is_file(workspace: Path, name: str) -> bool:
    try:
        return (workspace / Path(name).expanduser()).is_file()
    except (OSError, RuntimeError, ValueError):  # the tool will say what is wrong with the name
        return False


def _plain(entry: Entry) -> Entry:
    if entry.role != "tool":
        # It takes a note for the request: asked to edit, it copies the time into the file.
        return entry.model_copy(update={"notes": ()})
    step = Text(text=_AFTER_FAILURE if entry.is_error else _AFTER_SUCCESS)
    return entry.model_copy(update={"content": (*entry.content, step)})


def _examples(offered: set[str]) -> Iterator[Entry]:
    """It follows examples where it ignores rules. Some need no tool, or it would always call."""
    if "ls" in offered:
        call = ToolCall(id="example_ls", name="ls", arguments={"path": "."})
        yield from _exchange("What files do I have?", "You have example.txt.", call, "example.txt")
    if "read" in offered:
        call = ToolCall(id="example_read", name="read", arguments={"path": "example.txt"})
        question, answer = "When is the meeting in example.txt?", "The meeting is on Monday."
        yield from _exchange(question, answer, call, "Meeting on Monday")
    yield from _exchange("Who wrote Hamlet?", "William Shakespeare wrote Hamlet.")
    if "edit" in offered:
        change = {"path": "example.txt", "oldText": "Monday", "newText": "Friday"}
        call = ToolCall(id="example_edit", name="edit", arguments=change)
        question = "In example.txt, change Monday to Friday."
        answer = "I changed Monday to Friday in example.txt."
        yield from _exchange(question, answer, call, "Edited example.txt.")
    yield from _exchange("Good morning!", "Good morning! How can I help?")


def _exchange(
    question: str, answer: str, call: ToolCall | None = None, result: str = ""
) -> Iterator[Entry]:
    yield Entry(role="user", content=(Text(text=question),))
    if call:
        yield Entry(role="assistant", content=(call,))
        yield Entry(role="tool", tool=call.name, call_id=call.id, content=(Text(text=result),))
    yield Entry(role="assistant", content=(Text(text=answer),))
