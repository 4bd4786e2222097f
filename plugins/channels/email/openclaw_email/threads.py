"""What an answer needs, to land in its thread."""

import hashlib
from typing import NamedTuple

from openclaw import Chat
from openclaw.services import Account

MOST_REFERENCES = 20


class Thread(NamedTuple):
    subject: str
    references: list[str]
    """From the thread's first mail to the last that came in."""


def thread_id(first_mail: str) -> str:
    return hashlib.sha256(first_mail.encode()).hexdigest()[:16]


def shortened(references: list[str]) -> list[str]:
    first, *later = dict.fromkeys(references)
    return [first, *later[1 - MOST_REFERENCES :]]


async def recall(account: Account, chat: Chat) -> Thread | None:
    stored = await account.recall(_key(chat)) if chat.thread else None
    return Thread(**stored) if stored else None


async def remember(account: Account, chat: Chat, thread: Thread | None) -> None:
    await account.remember(_key(chat), thread and thread._asdict(), days=365)


def _key(chat: Chat) -> str:
    return f"thread.1:{chat.id}:{chat.thread}"
