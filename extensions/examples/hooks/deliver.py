"""Delivers to the channel `folder`: each part becomes a file, named by its idempotency key."""

from urllib.parse import quote

from openclaw import Host, Part, Receipt, hookimpl


@hookimpl
def deliver(part: Part, host: Host) -> Receipt | None:
    if part.chat.channel != "folder":
        return None
    file = host.config.data_dir("letters") / f"{quote(part.id, safe='')}.md"
    file.write_text(part.text, "utf-8")
    return Receipt(message_id=file.name)
