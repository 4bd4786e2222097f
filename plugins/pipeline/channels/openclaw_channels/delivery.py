"""Sends one part through its adapter."""

from openclaw import DeliveryError, Host, Part, Receipt, Reply
from openclaw.services import Capabilities, Channels

REPEAT_NOTE = "(This may be a repeat.)"


async def deliver(host: Host, channels: Channels, part: Part, able: Capabilities) -> Receipt:
    if part.possible_repeat and not able.idempotent:
        part = await _marked(channels, part, able)
    try:
        return await _send(channels, part)
    except DeliveryError as error:
        if error.kind == "rejected" and part.attachments:
            names = ", ".join(file.name or "a file" for file in part.attachments)
            caption = part.text if part.plain is None else part.plain
            cause = host.config.redact(str(error))
            notice = f"{caption}\n\nI could not send {names}: {cause}".strip()
            await host.send(part.chat, Reply(text=notice, is_error=True), key=f"refused-{part.id}")
        raise


async def _send(channels: Channels, part: Part) -> Receipt:
    try:
        async with channels.use(part.chat) as adapter:
            return await adapter.send(part)
    except DeliveryError as error:
        if error.kind != "markup" or part.plain is None:
            raise
    plain = part.model_copy(update={"text": part.plain, "markup": "plain", "plain": None})
    return await _send(channels, plain)


async def _marked(channels: Channels, part: Part, able: Capabilities) -> Part:
    """The note goes under the text, or ahead of it where it would not fit."""
    suffix = f"\n\n{REPEAT_NOTE}"
    counted = part.text if able.counts_markup or part.plain is None else part.plain
    if able.length(counted + suffix) <= (able.caption_limit if part.attachments else able.limit):
        plain = None if part.plain is None else (part.plain + suffix).lstrip("\n")
        return part.model_copy(update={"text": (part.text + suffix).lstrip("\n"), "plain": plain})
    note = "(The next message may be a repeat.)"
    await _send(channels, Part(chat=part.chat, id=f"{part.id}-note", text=note, markup="plain"))
    return part
