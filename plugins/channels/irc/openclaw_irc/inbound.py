"""From a PRIVMSG to a message."""

import re
import uuid

from openclaw import Message
from openclaw.services import Account

from .line import Line
from .markup import without_codes
from .names import MASK, NICK
from .people import sender_of
from .session import Session
from .settings import Settings

ACTION = re.compile(r"\x01ACTION (.*?)\x01?", re.S)
IN_A_NICK = r"[\w\[\]\\`^{|}-]"


def translate(account: Account, settings: Settings, session: Session, line: Line) -> Message | None:
    # Servers and bouncers play history back in a batch.
    if "batch" in line.tags or len(line.params) != 2 or not MASK.fullmatch(line.source):
        return None
    if session.is_me(line.nick) or settings.is_service(line.nick):
        return None
    target, text = line.params
    if action := ACTION.fullmatch(text):
        text = f"* {line.nick} {action[1]}"
    if text.startswith("\x01") or not (text := without_codes(text).strip()):  # CTCP is no talk
        return None
    sender = sender_of(line)
    if session.fold(target) in session.joined:
        # As the config spells it, so that its rules are found.
        names = [*(account.setting("groups") or ()), *settings.channels]
        name = session.spelt_as(target, names) or session.fold(target)
        chat = account.chat(name, kind="group", title=name)
    elif NICK.fullmatch(target):
        chat = account.chat(sender.id)
    else:  # to a channel's operators, or to a whole server
        return None
    nick, folded = re.escape(session.fold(session.nick)), session.fold(text)
    address = re.match(rf"@?{nick}[:,]?\s+(?=/\w)", folded)
    return Message(
        id=line.tags.get("msgid") or uuid.uuid4().hex,
        chat=chat,
        sender=sender,
        text=text[address.end() :] if address else text,
        mentioned=bool(re.search(rf"(?<!{IN_A_NICK}){nick}(?!{IN_A_NICK})", folded)),
    )
