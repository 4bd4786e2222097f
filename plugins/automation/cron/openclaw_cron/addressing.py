"""Where a job's words go."""

from urllib.parse import urlsplit

from openclaw import Chat, Host
from openclaw.kit.automation import is_served, owners_chats
from openclaw.services import Channels, RequestError

from .job import Destination, Job
from .record import Record

NO_CHAT = (
    "No chat is known for the answer, so it is only kept in the run history. "
    "Name a channel and a chat, or write to the bot first."
)


def named_chat(host: Host, wanted: Destination, home: Chat | None) -> Chat | None:
    """The chat that `wanted` means, which is `home` unless it says otherwise."""
    channel, to, account = wanted.channel, wanted.to, wanted.account_id
    prefix = (to or "").partition(":")[0]
    if to and channel in (None, prefix) and host.config.get(("channels", prefix)) is not None:
        channel, to = prefix, to.removeprefix(f"{prefix}:")
    if home and channel in (None, home.channel) and account in (None, home.account):
        if to in (None, home.id):
            return home.model_copy(update={"thread": wanted.thread_id or home.thread})
        if is_served(host, home):
            channel, account = home.channel, home.account
    if to is None:
        return None
    return host.service(Channels).address(channel, to, account=account, thread=wanted.thread_id)


async def chat_for(host: Host, record: Record, wanted: Destination) -> Chat | None:
    if record.restricted:
        return record.home
    if chat := named_chat(host, wanted, record.home):
        return chat
    for usual in [*await _sessions_chat(host, record.job), *await owners_chats(host)]:
        if chat := named_chat(host, wanted, usual):
            return chat
    if wanted.channel:
        raise RequestError(f"No chat on {wanted.channel} is known. Give its id as `to`.")
    return None


async def _sessions_chat(host: Host, job: Job) -> list[Chat]:
    """Where the conversation that the job runs in takes place, if in a chat app."""
    if job.session_target in ("isolated", "main"):
        return []
    session = await host.store.session(job.session(host.config))
    return [session.chat] if session and session.chat and is_served(host, session.chat) else []


def leaves_home(host: Host, record: Record) -> bool:
    """Whether the job names some place other than where it was made, for answers or alerts."""
    wanted, home = record.job.delivery, record.home
    if record.job.failure_alert or wanted.mode == "webhook":
        return True
    if wanted.mode == "none" or not (wanted.to or wanted.channel or wanted.thread_id):
        return False
    chat = named_chat(host, wanted, home)
    return not (chat and home and (chat.key, chat.thread) == (home.key, home.thread))


def check_url(url: str | None) -> None:
    """Only its form: where a name leads is checked at each attempt."""
    try:
        parts = urlsplit(url or "")
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return
    except ValueError:
        pass
    raise RequestError("A webhook needs a URL as `to`. Write it like https://example.org/hook")
