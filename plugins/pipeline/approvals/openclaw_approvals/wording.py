"""What is said in chats, in Markdown."""

import re
from collections.abc import Callable, Sequence

from openclaw import Approval, Button, Message, Reply
from openclaw.kit.approvals import one_line, quoted, subject
from openclaw.services import Decision

from .desk import Answer

LABELS = {"allow-once": "Allow once", "allow-always": "Always", "deny": "Deny"}
WAITS = "I need my owner's approval for a step, and have asked for it."
STILL_WAITS = "I am still waiting for my owner's approval of a step. Your message comes after that."
NOBODY = "A step needs my owner's approval, and I have no way to ask them, so it was denied."
LAPSED = "My owner did not answer in time, so that step was denied."


def request(
    approval: Approval,
    decisions: Sequence[Decision],
    *,
    origin: str,
    now: float,
    redact: Callable[[str], str],
    width: int,
) -> Reply:
    """All that others wrote stands in code blocks, behind a bar."""
    about = f"Why: {one_line(redact(approval.ask.reason))}\nFor: {one_line(redact(origin))}"
    text = (
        f"**Approval needed** for {_name(approval)}\n\n"
        f"{block(subject(approval, redact), width)}\n\n{block(about, width)}\n\n"
        f"It is denied in {time_left(approval, now)}, unless you answer:\n\n"
        f"`/approve {approval.id} {'|'.join(decisions)}`"
    )
    buttons = (Button(label=LABELS[d], text=f"/approve {approval.id} {d}") for d in decisions)
    return Reply(text=text, buttons=tuple(buttons))


def block(text: str, width: int) -> str:
    # Some platforms end a code block at three backticks, wherever in a line they stand.
    text = re.sub("`{3,}", lambda run: "\\x60" * len(run[0]), text)
    return f"```\n{quoted(text, width=width)}\n```"


def origin(message: Message, agent: str) -> str:
    sender, chat = message.sender, message.chat
    who = "you" if sender.role == "owner" else f'guest {sender.id} "{sender.name}"'
    where = chat.channel if chat.kind == "direct" else f'{chat.channel} {chat.id} "{chat.title}"'
    who, where = who.removesuffix(' ""'), where.removesuffix(' ""')
    through = f", through {message.automatic} work" if message.automatic else ""
    return f"{who}, on {where}, with agent {agent}{through}"


def time_left(approval: Approval, now: float) -> str:
    seconds = max(approval.expires_at - now, 0)
    return f"{seconds:.0f} s" if seconds < 90 else f"{seconds / 60:.0f} min"


def held_up(approval: Approval, decisions: Sequence[Decision]) -> str:
    return (
        f"Your message waits until you answer my request about {_name(approval)}. Send "
        f"`/approve {approval.id} {'|'.join(decisions)}`, or /approve to see it again, or /stop."
    )


def expired(approval: Approval) -> str:
    return f"Approval {approval.id} for {_name(approval)} expired unanswered, so it was denied."


def confirmation(answer: Answer, given: Decision) -> str:
    approval = answer.approval
    if answer.decision == "deny":
        return f"Denied {approval.id}."
    if answer.decision == "allow-once":
        why = "" if given == "allow-once" else " The rule that asked does so every time."
        return f"Allowed {approval.id} once.{why}"
    if not approval.turn_id:
        return f"Allowed {approval.id} always. The program that asked keeps that answer."
    return (
        f"Allowed {approval.id}, and this exact call from now on. "
        f"To undo that, run: openclaw approvals standing remove {approval.id}"
    )


def _name(approval: Approval) -> str:
    return f"`{one_line(approval.call.name).replace('`', '')}`"
