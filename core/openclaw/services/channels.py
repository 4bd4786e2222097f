"""Chat platforms. An adapter only translates; the `Channels` service runs it."""

import copy
import logging
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

import trio
from pydantic import Field

from openclaw.config.keys import join, lookup, split
from openclaw.config.legacy import normal_id
from openclaw.errors import ConfigError, OpenClawError
from openclaw.files import decode_text
from openclaw.services.base import Service
from openclaw.values import Admission, Attachment, Chat, Json, Message, Part, Receipt, Value

if TYPE_CHECKING:
    from openclaw.host import Host

log = logging.getLogger("openclaw.channels")
_DAY = 86400
_UNTIL = "$until"
"""Marks a stored record that expires: `{"$until": time, "value": ...}`."""


class Capabilities(Value):
    """What a platform can do, and its limits."""

    markup: str = Field(default="plain", description="The dialect that `Part.text` is put into.")
    limit: int = Field(default=4000, description="The longest text of one part.")
    unit: Literal["characters", "utf16", "bytes"] = "characters"
    counts_markup: bool = Field(default=True, description="False: only what is shown counts.")
    attachments: int = Field(default=0, description="How many files one part can carry.")
    caption_limit: int = Field(default=0, description="The longest text of a part with files.")
    voice_notes: bool = Field(default=False, description="It plays Ogg Opus as a voice message.")
    edits: bool = Field(default=False, description="Often enough for a streamed preview.")
    threads: bool = False
    buttons: bool = False
    idempotent: bool = Field(
        default=False, description="It drops a second send with one `Part.id`."
    )
    personal: bool = Field(
        default=False,
        description="A person may use the account too. `own_id` is that person, who is let "
        "in, so the adapter drops its echoes itself. Strangers are sent no pairing code, and "
        "pairing makes only guests.",
    )
    pushed: bool = Field(
        default=False, description="Messages come to a webhook, so all gateways on a store listen."
    )
    direct_interval: float = Field(default=0, description="Seconds between sends to one person.")
    group_interval: float = Field(default=0, description="Seconds between sends to one group.")
    account_interval: float = Field(default=0, description="Seconds between any two sends.")
    stall_after: float | None = Field(
        default=None, description="Seconds without `account.alive()` before it is restarted."
    )

    def length(self, text: str) -> int:
        """In this platform's unit."""
        if self.unit == "characters":
            return len(text)
        if self.unit == "bytes":
            return len(text.encode("utf-8", "surrogatepass"))
        return len(text.encode("utf-16-le", "surrogatepass")) // 2


class Account:
    """One account on one platform, as its adapter sees it."""

    def __init__(self, host: "Host", channel: str, id: str, settings: Json) -> None:
        self.host, self.channel, self.id = host, channel, id
        self.settings = settings
        """The account's keys over its channel's. When they change, a new adapter is made."""
        self.own_id: str | None = None
        """Set it to the bot's own sender id, and its echoes are dropped."""
        self.heard_at: float | None = None
        """On trio's clock."""
        self.warnings: dict[str, str] = {}
        """By subject. Change them with `warn`."""
        self._checked_id: str | None = None
        self._checking = trio.Lock()
        self._records, self._next_sweep = f"channels.{channel}.{id}", 0.0

    def chat(self, id: str, **fields: Any) -> Chat:
        """A chat of this account. `fields` are `Chat`'s others, such as `kind`."""
        return Chat(channel=self.channel, account=self.id, id=id, **fields)

    def setting(self, key: str) -> Any:
        """The account's value at `a.b`, else the default in the plugin's schema, else None."""
        if (value := lookup(self.settings, split(key))) is not None:
            return value
        schemas = self.host.config._about(("channels", self.channel, *split(key)))
        return copy.deepcopy(next((one["default"] for one in schemas if "default" in one), None))

    def path(self, key: str) -> str:
        """Where a person writes that key, for a message: `channels.irc.accounts.work.nick`."""
        names = self.host.config.get(("channels", self.channel, "accounts"), ())
        own = [("accounts", name) for name in names if normal_id(name) == self.id]
        return join(("channels", self.channel, *(own[0] if own else ()), *split(key)))

    async def secret(self, key: str) -> str | None:
        """The credential in that setting, which is from then on kept out of logs."""
        return await self.host.config.secret(self.setting(key))

    async def credential(self, key: str, remedy: str, *, file: str | None = None) -> str:
        """A `secret` that must be there, or a `ConfigError` that ends with `remedy`.

        `file` is a key such as `tokenFile`. If it is set, the file that it names wins.
        """
        config = self.host.config
        if file and (name := self.setting(file)):
            key, source = file, config.resolve_path(name)
            try:
                value, _ = decode_text(await trio.Path(source).read_bytes())
            except OSError as error:
                raise ConfigError(
                    f"{source} cannot be read: {error.strerror}. Correct {self.path(key)}."
                ) from None
        else:
            value = await self.secret(key) or ""
        if not (value := value.lstrip("\ufeff").strip()):
            raise ConfigError(f"{self.path(key)} holds nothing. {remedy}")
        await config.secret(value)  # keeps it out of logs from here on
        return value

    def alive(self) -> None:
        """Say that the connection works: once it is up, and after each poll or heartbeat."""
        self.heard_at = trio.current_time()

    def warn(self, subject: str, warning: str | None) -> None:
        """Show in the status what is amiss although the account works. None takes it back."""
        if warning is None:
            self.warnings.pop(subject, None)
        elif self.warnings.get(subject) != (warning := self.host.config.redact(warning)):
            self.warnings[subject] = warning
            if self.host.serving == "all":
                log.warning("%s (%s): %s", self.channel, self.id, warning)

    async def receive(self, message: Message) -> Admission:
        """Hand a message over. Acknowledge it to the platform only after this has returned."""
        async with self._checking:
            if self.own_id != self._checked_id:
                await self._notice_a_new_bot()
        admission = await self.host.receive(message)
        self.alive()
        return admission

    async def _notice_a_new_bot(self) -> None:
        """It numbers its messages afresh, and they must not be taken for the old one's."""
        if (earlier := await self.recall("own_id")) != self.own_id:
            if earlier is not None:
                await self.host.store.forget(self.channel, self.id)
            await self.remember("own_id", self.own_id)
        self._checked_id = self.own_id

    async def recall(self, key: str) -> Any:
        record = await self.host.store.get(self._records, key)
        if isinstance(record, dict) and _UNTIL in record:
            return self._unless_expired(record) and record["value"]
        return record

    async def remember(self, key: str, value: Any, *, days: float | None = None) -> None:
        """Keep a JSON value, such as a cursor, across restarts. None removes it.

        Give `days` where each sender, thread or message has a key, so that they do not pile up.
        """
        if days is not None and value is not None:
            value = {_UNTIL: (now := self.host.now()) + days * _DAY, "value": value}
            if now >= self._next_sweep:
                self._next_sweep = now + _DAY
                self.host.spawn(self._sweep)
        await self.host.store.put(self._records, key, value)

    async def _sweep(self) -> None:
        for key, record in (await self.host.store.records(self._records)).items():
            if self._unless_expired(record) is None:
                await self.host.store.update(self._records, key, self._unless_expired)

    def _unless_expired(self, record: Any) -> Any:
        expires = isinstance(record, dict) and _UNTIL in record
        return None if expires and record[_UNTIL] <= self.host.now() else record


class Adapter(ABC):
    """Speaks to a platform for one account. It never retries, splits, paces or authorises.

    Raise `ConfigError` for what only the user can mend, such as a wrong token, and
    `DeliveryError` from the methods that send.
    """

    capabilities = Capabilities()

    def __init__(self, account: Account) -> None:
        self.account = account

    @asynccontextmanager
    async def connect(self) -> AsyncIterator[None]:
        """Hold what the other methods need, such as an HTTP client."""
        yield

    @abstractmethod
    async def listen(self) -> None:
        """Pass messages to `account.receive` until cancelled. If it ends, it is started again.

        Only a gateway calls this. Give attachments a `ref`, and do not download them.
        """

    @abstractmethod
    async def send(self, part: Part) -> Receipt: ...

    def address(self, target: str) -> Chat:
        """The chat that a person means by `--target`. It is called without `connect`."""
        return self.account.chat(target)

    async def probe(self) -> str:
        """Check the credentials with the platform, and say who the bot is there."""
        return ""

    async def login(self, show: Callable[[str], None]) -> None:
        """Link the account, by a QR code for instance. Override it only if there is linking."""
        show(await self.probe())

    async def logout(self, show: Callable[[str], None]) -> None:
        """Undo `login`, and erase what it stored."""
        raise OpenClawError(
            f"A {self.account.channel} account has no login to end. "
            "Switch it off with: openclaw channels remove"
        )

    def download(self, attachment: Attachment) -> AsyncIterator[bytes]:
        """The file behind `attachment.ref`; write it as an async generator."""
        raise self._unable("download files")

    async def edit(self, message_id: str, part: Part) -> None:
        raise self._unable("edit messages")

    async def delete(self, chat: Chat, message_id: str) -> None:
        raise self._unable("delete messages")

    async def react(self, chat: Chat, message_id: str, emoji: str) -> None:
        """An empty `emoji` takes the bot's reaction back."""
        raise self._unable("react to messages")

    async def typing(self, chat: Chat) -> None:
        """Called every few seconds while a turn runs."""
        return

    async def mark_read(self, message: Message) -> None:
        return

    def _unable(self, what: str) -> OpenClawError:
        return OpenClawError(f"The {self.account.channel} channel cannot {what}.")


@dataclass(frozen=True, kw_only=True)
class Channel(Service):
    """A platform, configured under `channels.<name>`."""

    name: str
    adapter: Callable[[Account], Adapter]
    env: Mapping[str, str] = field(default_factory=dict)
    """Variables that stand in for the default account's settings, by key."""
    credentials: tuple[str, ...] = ()
    """Keys of which an account has at least one. Accounts never inherit these."""
    needs: Mapping[str, str] = field(default_factory=dict)
    """What `openclaw channels add` asks for, in order: each key, and a few words for it.

    With `"botToken | tokenFile"` either will do, and the first is asked for.
    """


class AccountStatus(Value):
    """How one account is doing in this process."""

    channel: str
    account: str
    state: Literal["idle", "starting", "running", "stalled", "retrying", "failed"] = Field(
        description="`idle`: this process does not listen. `failed`: the user must mend `error`."
    )
    error: str = ""
    warnings: tuple[str, ...] = Field(default=(), description="What is amiss, though it works.")
    restarts: int = 0
    heard_at: float | None = None


class Channels(Service, ABC):
    """Runs every configured account's adapter."""

    @abstractmethod
    def status(self) -> Sequence[AccountStatus]: ...

    @abstractmethod
    def capabilities(self, chat: Chat) -> Capabilities | None:
        """With the account's `textChunkLimit` applied. None if no adapter serves the chat."""

    @abstractmethod
    def address(
        self,
        channel: str | None,
        target: str,
        *,
        account: str | None = None,
        thread: str | None = None,
    ) -> Chat:
        """With no channel, the only one that is configured. A wrong name raises `OpenClawError`."""

    @abstractmethod
    def use(self, chat: Chat, *, paced: bool = True) -> AbstractAsyncContextManager[Adapter]:
        """The chat's adapter, connected, once the platform's rate limits allow one more call."""

    @abstractmethod
    async def fetch(self, chat: Chat, attachment: Attachment) -> Attachment:
        """The attachment with a `path`. It is downloaded once; call this only within a turn."""
