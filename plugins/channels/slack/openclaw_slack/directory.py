"""What Slack's events leave out: names, and a person's direct channel."""

from contextlib import suppress

from openclaw import Chat, DeliveryError, Sender

from .api import Api, Json

MOST_KEPT = 2000
KEPT_SECONDS = 600
"""Rules may name a channel, so a new name must be noticed."""


class Directory:
    def __init__(self, api: Api) -> None:
        self._api, self._account = api, api.account
        self.team = ""
        """The workspace's id. It is set before any event is read."""
        self._known: dict[str, Json] = {}
        self._known_since = self._account.host.now()
        self._direct: dict[str, str] = {}

    async def sender(self, user_id: str) -> Sender:
        user: Json = {}
        with suppress(DeliveryError):  # a name is not worth holding a message up
            user = await self._about("user", user_id)
        profile = user.get("profile", {})
        return Sender(
            id=user_id,
            name=profile.get("display_name") or profile.get("real_name", ""),
            # Another workspace's people choose names there, which may be those of ours.
            username=user.get("name", "") if user.get("team_id") == self.team else "",
            is_bot=user.get("is_bot", False),
        )

    async def chat(self, channel_id: str, person: str, thread: str | None) -> Chat:
        """A direct chat has the person's id."""
        place = self._account.chat(person, thread=thread)
        if channel_id.startswith("D"):
            return place.model_copy(update={"space": self.team})
        channel = await self._about("channel", channel_id)
        kind = "group" if channel.get("is_mpim") else "channel"
        about = {"id": channel_id, "kind": kind, "title": channel["name"], "space": self.team}
        return place.model_copy(update=about)

    async def is_member(self, channel_id: str) -> bool:
        if channel_id.startswith("D"):
            return True
        channel = (await self._api.find("conversations.info", channel=channel_id)).get(
            "channel", {}
        )
        return bool(channel.get("is_member") or channel.get("is_mpim"))

    async def channel_of(self, chat: Chat) -> str:
        """The id of the conversation that the chat's messages are in."""
        if not chat.id.startswith(("U", "W")):
            return chat.id
        if chat.id not in self._direct:
            opened = await self._api.call("conversations.open", users=chat.id)
            self._direct[chat.id] = opened["channel"]["id"]
        return self._direct[chat.id]

    async def _about(self, kind: str, id: str) -> Json:
        now = self._account.host.now()
        if len(self._known) > MOST_KEPT or now > self._known_since + KEPT_SECONDS:
            self._known, self._known_since = {}, now
        if not (found := self._known.get(id)):
            method = "users.info" if kind == "user" else "conversations.info"
            self._known[id] = found = (await self._api.call(method, **{kind: id}))[kind]
        return found
