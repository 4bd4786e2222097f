"""The file tools ask before a tainted session changes instructions. So must its commands."""

import json

from openclaw import Ask, Host, ToolCall, Turn
from openclaw.kit.chats import is_private
from openclaw.services import Approvals, Trust

from .settings import Settings

TYPING = ("write", "send-keys", "submit", "paste")


async def ask_about(host: Host, turn: Turn, call: ToolCall) -> Ask | None:
    is_typing = call.name == "process" and call.arguments.get("action") in TYPING
    if not (call.name == "exec" or is_typing) or not is_private(turn):
        return None
    settings, trust = Settings(host.config, turn), host.services(Trust)
    if not (trust and settings.confines and settings.access == "rw"):
        return None
    if not (source := await trust[0].taint(turn)):
        return None
    rest = {name: value for name, value in call.arguments.items() if name != "command"}
    lines = [call.arguments.get("command"), json.dumps(rest, ensure_ascii=False) if rest else ""]
    ask = Ask(
        reason=f"this session has read {source}, and its sandbox can change the instruction files",
        detail="\n".join(filter(None, lines)),
    )
    approvals = host.services(Approvals)
    return None if approvals and await approvals[0].is_standing(turn, call, ask) else ask
