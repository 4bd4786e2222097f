"""What Discord's events leave out: a channel's parent and name, and a person's direct channel."""

from openclaw import Chat, DeliveryError

from .api import Api, Json

THREADS, FORUMS = (10, 11, 12), (15, 16)


class Directory:
    """It asks on first need, since a resumed session is not told of its servers again."""

    def __init__(self, api: Api) -> None:
        self._api = api
        self._channels: dict[str, Json] = {}
        self._direct: dict[str, str] = {}

    def note(self, channel: Json) -> None:
        self._channels[channel["id"]] = {k: channel.get(k) for k in ("type", "name", "parent_id")}

    async def channel(self, channel_id: str) -> Json:
        if channel_id not in self._channels:
            self.note(await self._api.get(f"/channels/{channel_id}"))
        return self._channels[channel_id]

    async def chat(self, event: Json, person: str) -> Chat:
        """Where an event took place. A direct chat has the person's id."""
        account, channel_id = self._api.account, event["channel_id"]
        if not event.get("guild_id"):
            self._direct[person] = channel_id
            return account.chat(person)
        channel, thread = await self.channel(channel_id), None
        if channel["type"] in THREADS:
            channel_id, thread = channel["parent_id"], channel_id
            channel = await self.channel(channel_id)
        return account.chat(
            channel_id,
            kind="channel",
            thread=thread,
            space=event["guild_id"],
            title=channel["name"],
        )

    async def channel_of(self, chat: Chat) -> str:
        """The id of the channel that the chat's messages are in."""
        if not (name := chat.thread or chat.id).isdecimal():
            raise DeliveryError(
                f'"{name}" names no Discord channel or thread. Give its id.', kind="rejected"
            )
        if chat.thread or chat.kind != "direct":
            return name
        if name not in self._direct:
            opened = await self._api.call("POST", "/users/@me/channels", {"recipient_id": name})
            self._direct[name] = opened["id"]
        return self._direct[name]
