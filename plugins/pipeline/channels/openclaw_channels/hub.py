"""The `Channels` service: one link for each configured account."""

import logging
from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager

import trio

from openclaw import Attachment, Chat, Config, DeliveryError, Host, OpenClawError
from openclaw.errors import did_you_mean
from openclaw.kit.chats import account_id
from openclaw.services import AccountStatus, Adapter, Capabilities, Channel, Channels

from .accounts import DEFAULT, configured_accounts, installed_channels
from .downloads import download, place_for
from .link import Link

log = logging.getLogger("openclaw.channels")
SHORTEST_LIMIT = 40
NOT_PLATFORMS = ("defaults", "modelByChannel", "webchat")


class Hub(Channels):
    def __init__(self, host: Host) -> None:
        self._host = host
        self._links: dict[tuple[str, str], Link] = {}
        self._read_from: tuple[Config, list[Channel]] | None = None

    @property
    def links(self) -> dict[tuple[str, str], Link]:
        """As the configuration now stands."""
        config, channels = source = self._host.config, self._host.services(Channel)
        if source != self._read_from:
            self._read_from, old, self._links = source, self._links, {}
            for channel in {channel.name: channel for channel in reversed(channels)}.values():
                for account, settings in configured_accounts(config, channel).items():
                    key = channel.name, account
                    kept = key in old and old[key].settings == settings
                    self._links[key] = (
                        old.pop(key) if kept else Link(self._host, channel, account, settings)
                    )
            for link in old.values():
                link.stop()
        return self._links

    async def listen(self) -> None:
        await self._host.started()
        for complaint in self.unserved().values():
            log.warning("%s", complaint)
        while True:
            for link in self.links.values():
                link.start()
            await trio.sleep(1)

    def unserved(self) -> dict[str, str]:
        """Channels that are configured, and that no plugin serves."""
        config = self._host.config
        names = [channel.name for channel in self._host.services(Channel)]
        known = installed_channels(config)
        return {
            name: f"No running plugin serves channels.{name}."
            + (did_you_mean(name, [k for k in known if k != name]) or " See: openclaw plugins list")
            for name, section in config.get("channels", {}).items()
            if name not in (*names, *NOT_PLATFORMS) and section.get("enabled", True)
        }

    def link_for(self, chat: Chat) -> Link | None:
        return self.links.get((chat.channel, chat.account))

    def status(self) -> Sequence[AccountStatus]:
        return [link.status() for _, link in sorted(self.links.items())]

    def capabilities(self, chat: Chat) -> Capabilities | None:
        if not (link := self.link_for(chat)):
            return None
        able = link.adapter.capabilities
        limit = min(
            max(link.settings.get("textChunkLimit", able.limit), SHORTEST_LIMIT), able.limit
        )
        return able.model_copy(
            update={"limit": limit, "caption_limit": min(able.caption_limit, limit)}
        )

    def choose(self, channel: str | None, account: str | None) -> Link:
        names = sorted({name for name, _ in self.links})
        if not names:
            raise OpenClawError("No channel is configured. Add one with: openclaw channels add")
        if channel is None and len(names) > 1:
            raise OpenClawError(f"Name the channel: one of {', '.join(names)}.")
        if (channel := (channel or names[0]).lower()) not in names:
            hint = did_you_mean(channel, names) or " See: openclaw channels list"
            raise OpenClawError(f'Channel "{channel}" is not configured.{hint}')
        accounts = [name for known, name in self.links if known == channel]
        account = account or self._host.config.get(("channels", channel, "defaultAccount"))
        account = account_id(account or (DEFAULT if DEFAULT in accounts else accounts[0]))
        if account not in accounts:
            raise OpenClawError(
                f'{channel} has no account "{account}". Name one of: {", ".join(accounts)}.'
            )
        return self.links[channel, account]

    def address(
        self,
        channel: str | None,
        target: str,
        *,
        account: str | None = None,
        thread: str | None = None,
    ) -> Chat:
        link = self.choose(channel, account)
        if not target.strip():
            raise OpenClawError("The target is empty. Give a chat's id.")
        chat = link.adapter.address(target.strip())
        return chat.model_copy(update={"thread": thread}) if thread else chat

    def use(self, chat: Chat, *, paced: bool = True) -> AbstractAsyncContextManager[Adapter]:
        if link := self.link_for(chat):
            return link.use(chat, paced=paced)
        raise DeliveryError(f"{chat.channel} has no account {chat.account} now.", kind="retry")

    async def fetch(self, chat: Chat, attachment: Attachment) -> Attachment:
        if attachment.path:
            return attachment
        if not attachment.ref:
            raise OpenClawError("only its address was sent")
        config = self._host.config
        if not (path := place_for(config, chat, attachment)).exists():
            usual = config.get("agents.defaults.mediaMaxMb")
            megabytes = config.for_account(chat.channel, chat.account).get("mediaMaxMb", usual)
            async with self.use(chat, paced=False) as adapter:
                await download(adapter, attachment, path, megabytes)
        return attachment.model_copy(update={"path": path, "size": path.stat().st_size})
