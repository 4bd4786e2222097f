"""Shares a reply's text, files and buttons out among a platform's messages."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

from openclaw import Attachment, Chat, Part, Reply
from openclaw.services import Capabilities, Dialect, MarkupNode

from .budget import PLAIN, Budget
from .document import Document
from .layout import BLANK_LINE, Layout
from .split import Splitter


def make_parts(
    reply: Reply,
    chat: Chat,
    capabilities: Capabilities,
    dialect: Dialect,
    settings: Mapping[str, Any],
) -> list[Part]:
    budget = Budget(capabilities, dialect)
    messages = _messages(reply, budget, settings)
    contents: list[dict[str, Any]] = [
        {"text": dialect.write(message), "plain": PLAIN.write(message)} for message in messages
    ]
    batches = [*_batches(reply.attachments, capabilities.attachments)]
    if batches and len(messages) == 1 and budget.fits(messages[0], capabilities.caption_limit):
        contents[0]["attachments"] = batches.pop(0)
    contents += [{"attachments": batch, "plain": ""} for batch in batches]
    if contents:
        contents[0]["reply_to"] = reply.reply_to
        contents[-1]["buttons"] = reply.buttons if capabilities.buttons else ()
    return [
        Part(chat=chat, markup=dialect.name, silent=reply.silent, is_error=reply.is_error, **fields)
        for fields in contents
    ]


def _messages(reply: Reply, budget: Budget, settings: Mapping[str, Any]) -> list[MarkupNode]:
    tables = _setting(settings, "markdown", "tables")
    tables = tables if tables in ("off", "code", "bullets") else budget.dialect.tables
    draft = Layout(budget, tables).read(reply.text)
    if not any(run.text.strip() for run in draft.runs):  # it was all syntax, such as a lone `#`
        draft.add(reply.text.strip())
    draft.gap = BLANK_LINE
    draft.add("\n".join(_stand_ins(reply, budget.capabilities)))
    block_by_block = _setting(settings, "streaming", "chunkMode") == "newline"
    return [*Splitter(Document(draft), budget).messages(block_by_block=block_by_block)]


def _setting(settings: Mapping[str, Any], section: str, key: str) -> Any:
    found = settings.get(section)
    return found.get(key) if isinstance(found, dict) else None


def _stand_ins(reply: Reply, capabilities: Capabilities) -> Iterator[str]:
    """Lines for what the platform cannot carry."""
    for file in () if capabilities.attachments else reply.attachments:
        name = file.name or (file.path.name if file.path else "a file")
        yield file.url or f"Not sent, as this chat takes no files: {name}"
    for button in () if capabilities.buttons else reply.buttons:
        yield button.text if button.label == button.text else f"{button.label}: {button.text}"


def _batches(files: Sequence[Attachment], most: int) -> Iterator[tuple[Attachment, ...]]:
    """A voice note is a message of its own."""
    for voice, group in groupby(files if most else (), key=lambda file: file.voice):
        alike, size = tuple(group), 1 if voice else most
        yield from (alike[at : at + size] for at in range(0, len(alike), size))
