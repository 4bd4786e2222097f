"""From parts to Slack's messages."""

from openclaw import Part, Receipt
from openclaw.kit.channels import button_data, command_answered, open_attachment

from . import files
from .api import Api, Json
from .dialect import Mrkdwn, escape
from .directory import Directory
from .inbound import NOT_A_MESSAGE, PRIVATE_PRESS

ROW, LONGEST_LABEL, LONGEST_VALUE = 25, 75, 2000


class Outbound:
    def __init__(self, api: Api, directory: Directory) -> None:
        self.api, self.account, self.directory = api, api.account, directory
        self._threaded: dict[str, tuple[str, str]] = {}
        """By chat: the latest reply that opened a thread, and that thread."""

    async def send(self, part: Part) -> Receipt:
        if (asker := await self._only_reader(part)) and part.attachments:  # no file is ephemeral
            direct = self.account.chat(asker)
            part, asker = part.model_copy(update={"chat": direct, "reply_to": None}), None
        channel, thread = await self.directory.channel_of(part.chat), self._thread(part)
        uploaded, links = list[Json](), list[str]()
        for attachment in part.attachments:
            with open_attachment("Slack", attachment, files.LARGEST_UPLOAD_MB) as file:
                if file.content:
                    uploaded.append({"id": await files.upload(self.api, file), "title": file.name})
                else:
                    links.append(attachment.url or "")
        content = await self.content(part, links, in_blocks=bool(uploaded))
        if uploaded:
            place: Json = {
                "channel_id": channel,
                "thread_ts": thread,
                "blocks": content["blocks"] or None,
            }
            await self.api.call("files.completeUploadExternal", files=uploaded, **place)
            return Receipt()  # Slack makes the message later
        content["blocks"] = content["blocks"] or None
        if asker:
            await self.api.call("chat.postEphemeral", channel=channel, user=asker, **content)
            return Receipt()
        content |= {
            "mrkdwn": part.markup == Mrkdwn.name,
            "unfurl_links": self.account.setting("unfurlLinks"),
            "unfurl_media": self.account.setting("unfurlMedia"),
        }
        sent = await self.api.call("chat.postMessage", channel=channel, thread_ts=thread, **content)
        return Receipt(message_id=sent["ts"])

    async def content(self, part: Part, links: list[str], *, in_blocks: bool = False) -> Json:
        """What sending and editing have in common. Slack is told to look for no @names in it."""
        is_marked = part.markup == Mrkdwn.name
        lines = [part.text if is_marked else escape(part.text), *map(escape, links)]
        text = "\n".join(filter(None, lines))
        buttons = [
            {
                "type": "button",
                "action_id": f"openclaw:{n}",
                "text": {"type": "plain_text", "text": (one.label or one.text)[:LONGEST_LABEL]},
                "value": await button_data(self.account, one.text, LONGEST_VALUE),
            }
            for n, one in enumerate(part.buttons)
        ]
        rows = range(0, len(buttons), ROW)
        blocks: list[Json] = [{"type": "actions", "elements": buttons[n : n + ROW]} for n in rows]
        if text and (blocks or in_blocks):
            style = {"type": "mrkdwn", "verbatim": True} if is_marked else {"type": "plain_text"}
            blocks.insert(0, {"type": "section", "text": style | {"text": text}})
        return {"text": text, "blocks": blocks, "parse": "none", "link_names": False}

    async def _only_reader(self, part: Part) -> str | None:
        """Who gave the slash command that it answers. The channel never saw that either."""
        if part.chat.kind == "direct" or not self.account.setting("slashCommand.ephemeral"):
            return None
        asked = await command_answered(self.account, part)
        is_private = asked and asked.id.startswith(("command:", PRIVATE_PRESS))
        return asked.sender.id if asked and is_private else None

    def _thread(self, part: Part) -> str | None:
        """Slack's only reply is a thread, so a reply's later parts follow its first one there."""
        if part.chat.thread:
            return part.chat.thread
        reply = part.id.rpartition("-")[0]
        if part.reply_to and not part.reply_to.startswith(NOT_A_MESSAGE):
            self._threaded[part.chat.id] = reply, part.reply_to
            return part.reply_to
        latest, thread = self._threaded.get(part.chat.id, ("", ""))
        return thread if reply and reply == latest else None
