"""The adapter for one robot."""

import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from openclaw import Attachment, Chat, DeliveryError, OpenClawError, Part, Receipt
from openclaw.services import Account, Adapter, Capabilities

from . import cards, outbound, sessions, stream
from .api import NO_PERMISSION, Api, Refusal
from .cards import CardId
from .inbound import Inbound
from .markup import DingTalkMarkdown

TARGET = re.compile(
    r"(?:(?:dingtalk(?:-connector)?|dd|ding):)?(?:(?P<kind>user|group):)?(?P<id>[^\s:]+|\$:\S+)",
    re.I,
)
GROUP_ID = re.compile(r"cid[\w+/]{16,}=*")
TEXT_REACTION = {"emotionId": "2659900", "backgroundId": "im_bg_1"}
"""DingTalk's reaction that shows any text."""
REACTIONS_KEPT = 200


class DingTalk(Adapter):
    api: Api

    def __init__(self, account: Account) -> None:
        super().__init__(account)
        self._reactions: dict[str, str] = {}
        """By message, since taking one back must name it."""
        wants_cards = account.setting("messageType") in (None, "card")
        self.capabilities = Capabilities(
            markup=DingTalkMarkdown.name,
            limit=4000,
            attachments=1,
            edits=wants_cards and bool(account.setting("cardTemplateId")),
            buttons=True,
            direct_interval=1,
            group_interval=3.6,  # with the first burst, under 20 a minute
            account_interval=1 / 15,
        )

    @asynccontextmanager
    async def connect(self) -> AsyncIterator[None]:
        async with Api.open(self.account) as self.api:
            yield

    async def listen(self) -> None:
        await stream.listen(self.api, Inbound(self.account))

    async def probe(self) -> str:
        await self.api.token.get()
        notes = [f"robot {self.api.robot_code}"]
        if not await self._may_use_the_api():
            notes.append("To send files, and to write first, grant it qyapi_robot_sendmsg")
        if self.account.setting("messageType") == "card" and not self.capabilities.edits:
            notes.append(f"For cards, set {self.account.path('cardTemplateId')}")
        return ". ".join(notes)

    def address(self, target: str) -> Chat:
        if not (found := TARGET.fullmatch(target.strip())):
            raise OpenClawError(
                f'"{target}" names no DingTalk chat. Give user:<user id>, or group:<cid…> with the '
                "group's conversation id."
            )
        kind = (found["kind"] or ("group" if GROUP_ID.fullmatch(found["id"]) else "user")).lower()
        return self.account.chat(found["id"], kind="group" if kind == "group" else "direct")

    async def send(self, part: Part) -> Receipt:
        if part.preview:
            return Receipt(message_id=str(await cards.create(self.api, part)))
        return await outbound.send(self.api, part)

    async def edit(self, message_id: str, part: Part) -> None:
        if not (card := CardId.parse(message_id)):
            raise OpenClawError("DingTalk can edit only AI cards. Send a new message instead.")
        await cards.write(self.api, card, part)

    async def delete(self, chat: Chat, message_id: str) -> None:
        if card := CardId.parse(message_id):
            with suppress(DeliveryError):  # if it cannot be recalled, it must at least not spin
                await cards.write(self.api, card, Part(chat=chat, text="…"))
        await outbound.recall(self.api, chat, card.carrier if card else message_id)

    async def react(self, chat: Chat, message_id: str, emoji: str) -> None:
        if not (name := emoji or self._reactions.pop(message_id, "")):
            return
        body = {
            "robotCode": self.api.robot_code,
            "openConversationId": await sessions.conversation(self.account, chat),
            "openMsgId": message_id,
            "emotionType": 2,
            "emotionName": name,
            "textEmotion": TEXT_REACTION | {"emotionName": name, "text": name},
        }
        await self.api.call("POST", f"robot/emotion/{'reply' if emoji else 'recall'}", json=body)
        if emoji:
            self._reactions = dict(
                [*self._reactions.items(), (message_id, emoji)][-REACTIONS_KEPT:]
            )

    def download(self, attachment: Attachment) -> AsyncIterator[bytes]:
        return self.api.download(attachment.ref or "")

    async def _may_use_the_api(self) -> bool:
        """Asking who has read a message needs the same permission as sending, and sends nothing."""
        query = {"robotCode": self.api.robot_code, "processQueryKey": "none"}
        try:
            await self.api.call("GET", "robot/oToMessages/readStatus", params=query)
        except Refusal as refusal:
            return refusal.code != NO_PERMISSION
        return True
