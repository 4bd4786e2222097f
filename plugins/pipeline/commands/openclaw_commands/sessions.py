"""/new, /reset and /stop."""

from functools import partial

from openclaw import Host, Message, Turn
from openclaw.kit.chats import is_listed
from openclaw.services import Command

from .switches import pick_model

NOT_YOURS = "Only the owner can do that in a group."


def commands(host: Host) -> list[Command]:
    command = partial(Command, owner_only=False)
    return [
        command(name="new", description="Start a new conversation", run=partial(_new, host)),
        command(name="reset", description="The same as /new", run=partial(_new, host)),
        command(name="stop", description="Stop the running answer", run=partial(_stop, host)),
    ]


def may_control(host: Host, message: Message) -> bool:
    """A guest controls their own direct session, and a group's if `commands.allowFrom` has them."""
    lists = host.config.get("commands.allowFrom", {})
    granted = is_listed(host.config, lists.get(message.chat.channel, lists.get("*", ())), message)
    return message.sender.role == "owner" or message.chat.kind == "direct" or granted


async def _new(host: Host, turn: Turn) -> str:
    if not may_control(host, turn.message):
        return NOT_YOURS
    if turn.message.text and turn.sender.role != "owner":
        return "Only the owner can choose the model. Send /new by itself."
    model = turn.message.text and await pick_model(host, turn.agent, turn.message.text)
    await host.stop(turn.session.key, before=turn.id)
    await host.store.reset_session(turn.session.key)
    if not model:
        return "New conversation."
    await host.store.configure_session(turn.session.key, turn.agent, {"model": model})
    return f"New conversation, with {model}."


async def _stop(host: Host, turn: Turn) -> str:
    if not may_control(host, turn.message):
        return NOT_YOURS
    count = len(await host.stop(turn.session.key, before=turn.id))
    if count > 1:
        return f"Stopped. {count} messages will not be answered."
    return "Stopped." if count else "Nothing is running."
