"""From parts to Discord's messages."""

import hashlib
import logging
from collections.abc import Sequence
from contextlib import ExitStack

from openclaw import Button, Message, Part, Receipt
from openclaw.kit.channels import OutgoingFile, button_data, command_answered, open_attachment

from .api import Api, Json
from .directory import FORUMS, Directory
from .interactions import PRIVATE, Interactions

log = logging.getLogger("openclaw.discord")
NO_PINGS = {"parse": [], "replied_user": False}
NO_EMBEDS, NO_SOUND = 1 << 2, 1 << 12
LARGEST_UPLOAD_MB = 100
"""In a fully boosted server. Discord knows each chat's own limit, and refuses what is over it."""
ROW, MOST_BUTTONS, LONGEST_LABEL, LONGEST_DATA = 5, 25, 80, 97
LONGEST_NONCE, LONGEST_TITLE = 25, 100


class Outbound:
    def __init__(self, api: Api, directory: Directory, interactions: Interactions) -> None:
        self._interactions = interactions
        self.api, self.account, self.directory = api, api.account, directory

    async def send(self, part: Part) -> Receipt:
        with ExitStack() as stack:
            files = [
                stack.enter_context(open_attachment("Discord", one, LARGEST_UPLOAD_MB))
                for one in part.attachments
            ]
            uploads = [file for file in files if file.content]
            body = await self.content(part) | self._extras(part, files)
            if asked := await self._slash_command(part):
                if await self._interactions.answer(asked.id, body, uploads):
                    return Receipt()
                direct = self.account.chat(asked.sender.id)
                part = part.model_copy(update={"chat": direct, "reply_to": None})
            channel = await self.directory.channel_of(part.chat)
            is_top = part.chat.kind != "direct" and not part.chat.thread
            if is_top and (await self.directory.channel(channel))["type"] in FORUMS:
                return await self._send_to_forum(part, body, uploads)
            return await self._post(channel, part, body, uploads)

    async def content(self, part: Part) -> Json:
        """What sending and editing have in common. An edit too would ping, if it were let."""
        rows = await self._rows(part.buttons)
        return {"content": part.text, "components": rows, "allowed_mentions": NO_PINGS}

    async def _slash_command(self, part: Part) -> Message | None:
        """The one that it answers, if only its sender is to see that."""
        if part.chat.kind == "direct" or not self.account.setting("slashCommand.ephemeral"):
            return None
        asked = await command_answered(self.account, part)
        return asked if asked and asked.id.startswith(PRIVATE) else None

    def _extras(self, part: Part, files: Sequence[OutgoingFile]) -> Json:
        pairs = zip(part.attachments, files, strict=True)
        embeds = [_embed(one.url or "", file) for one, file in pairs if not file.content]
        names = [file.name for file in files if file.content]
        hides_links = self.account.setting("suppressEmbeds") and not embeds
        return {
            "embeds": embeds,
            "attachments": [{"id": n, "filename": name} for n, name in enumerate(names)],
            "flags": (NO_EMBEDS if hides_links else 0) | (NO_SOUND if part.silent else 0),
        }

    async def _post(
        self, channel: str, part: Part, body: Json, uploads: Sequence[OutgoingFile]
    ) -> Receipt:
        if part.id:
            nonce = hashlib.sha256(part.id.encode()).hexdigest()[:LONGEST_NONCE]
            body |= {"nonce": nonce, "enforce_nonce": True}
        if part.reply_to and part.reply_to.isdecimal():
            body["message_reference"] = {"message_id": part.reply_to, "fail_if_not_exists": False}
        sent = await self.api.call("POST", f"/channels/{channel}/messages", body, uploads)
        return Receipt(message_id=sent["id"])

    async def _send_to_forum(
        self, part: Part, body: Json, uploads: Sequence[OutgoingFile]
    ) -> Receipt:
        """A reply's first part opens a post, and its other parts follow there."""
        key, reply = f"post.1:{part.chat.id}", part.id.rpartition("-")[0]
        latest = await self.account.recall(key)
        if reply and latest and latest["reply"] == reply:
            return await self._post(latest["thread"], part, body, uploads)
        words = (part.plain or part.text).strip() or part.attachments[0].name or "A file"
        post = {"name": words.splitlines()[0][:LONGEST_TITLE], "message": body}
        thread = await self.api.call("POST", f"/channels/{part.chat.id}/threads", post, uploads)
        await self.account.remember(key, {"reply": reply, "thread": thread["id"]}, days=30)
        return Receipt(message_id=thread["id"])

    async def _rows(self, buttons: Sequence[Button]) -> list[Json]:
        if len(buttons) > MOST_BUTTONS:
            log.warning("Discord shows only %d of %d buttons.", MOST_BUTTONS, len(buttons))
        keys = [
            {
                "type": 2,
                "style": 2,
                "label": (button.label or button.text)[:LONGEST_LABEL],
                # The number is there since no two may be the same.
                "custom_id": f"{n}:{await button_data(self.account, button.text, LONGEST_DATA)}",
            }
            for n, button in enumerate(buttons[:MOST_BUTTONS])
        ]
        return [{"type": 1, "components": keys[at : at + ROW]} for at in range(0, len(keys), ROW)]


def _embed(url: str, file: OutgoingFile) -> Json:
    if file.media_type.startswith("image/"):
        return {"image": {"url": url}}
    return {"title": file.name[:LONGEST_TITLE], "url": url}
