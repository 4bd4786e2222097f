"""Signs each reply. It takes `partial`, so replies are still streamed."""

from openclaw import Reply, hookimpl


@hookimpl
async def format_reply(reply: Reply, partial: bool) -> Reply | None:
    if partial or not reply.text:
        return None
    return reply.model_copy(update={"text": f"{reply.text} 🦞"})
