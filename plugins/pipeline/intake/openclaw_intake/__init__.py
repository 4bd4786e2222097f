"""Tidies incoming text, drops empty messages and recognises copies."""

from openclaw import Drop, Host, Message, hookimpl


@hookimpl(trylast=True)
async def ingest(message: Message) -> Message | Drop | None:
    text = message.text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    text = text.replace("\r\n", "\n").replace("\0", "").strip()
    if not (text or message.attachments or message.reaction):
        return Drop(reason="the message is empty")
    return None if text == message.text else message.model_copy(update={"text": text})


@hookimpl
async def dedupe(message: Message, host: Host) -> bool:
    return await host.store.seen(message) is not None
