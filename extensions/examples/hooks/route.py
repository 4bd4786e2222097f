"""Gives messages that begin with #diary a session of their own, beside the usual one."""

from openclaw import Message, Next, Route, hookimpl


@hookimpl
async def route(message: Message, call_next: Next) -> list[Route] | None:
    if not message.text.startswith("#diary"):
        return None
    return [
        usual.model_copy(update={"session_key": f"{usual.session_key}:diary"})
        for usual in await call_next() or ()
    ]
