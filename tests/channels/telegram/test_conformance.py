from contextlib import asynccontextmanager
from typing import ClassVar

from openclaw.kit import http
from openclaw.testing.conformance.channel import ChannelSuite, Driver, File, Shown

from .stand_in import TelegramServer, Upload

PERSON, GROUP, TOPIC = 7, -1001, 5


class Polling(Driver):
    channel = "telegram"
    lacks: ClassVar = {
        "mass_pings": "Telegram has no way to ping everyone.",
        "idempotency": "A send takes no key.",
    }

    @asynccontextmanager
    async def open(self):
        bot = (4242, "claw_bot") if self.account == "default" else (77, "work_bot")
        with TelegramServer(*bot) as self.server:
            self.settings, self.sender = dict(self.server.settings), str(PERSON)
            yield

    async def say(self, speech):
        name, fields = self.server.bot["username"], {}
        mention = {"bot": f"@{name} ", "other": f"@{name}2 ", None: ""}[speech.mention]
        if speech.reply_to:
            fields["reply_to_message"] = self.server.as_message(self.sent(speech.reply_to))
        if (file := speech.file) and file.media_type == "image/png":
            fields["photo"] = [self.server.file(file.data, width=1, height=1)]
        elif file:
            about = {"file_name": file.name, "mime_type": file.media_type}
            fields["document"] = self.server.file(file.data, **about)
        chat = PERSON if speech.place == "direct" else GROUP
        topic = TOPIC if speech.place == "thread" else None
        update = self.server.say(PERSON, mention + speech.text, chat=chat, topic=topic, **fields)
        return str(update["message"]["message_id"])

    async def shown(self):
        return [
            Shown(
                id=str(sent.id),
                text=sent.text,
                place="thread" if sent.topic else "group" if sent.chat == GROUP else "direct",
                reply_to=sent.reply_to and str(sent.reply_to),
                files=[File(f.name, "", f.data) for f in [sent.file] if isinstance(f, Upload)],
                buttons=list(sent.buttons),
            )
            for sent in list(self.server.sent)
        ]

    def sent(self, shown):
        return next(sent for sent in self.server.sent if str(sent.id) == shown.id)

    async def spoil_credentials(self):
        self.settings["botToken"] = "4242:revoked-0123456789"
        return "channels.telegram.botToken"

    async def press(self, shown, label):
        self.server.press(PERSON, self.sent(shown), label)

    async def redeliver(self, message_id):
        said = (update.get("message", {}) for update in self.server.updates)
        self.server.push({"message": next(m for m in said if str(m["message_id"]) == message_id)})

    async def echo(self, shown):
        self.server.push({"message": self.server.as_message(self.sent(shown))})

    async def limit_rate(self, seconds):
        self.server.refuse("sendMessage", 429, "Too Many Requests", retry_after=seconds)
        return seconds

    async def disconnect(self):
        self.server.disconnect()

    async def connections(self):
        return self.server.connections


class Webhook(Polling):
    lacks: ClassVar = Polling.lacks | {"connection": "Telegram calls the gateway."}
    webhook_secret = "webhookSecret"

    @asynccontextmanager
    async def open(self):
        async with super().open():
            port = self.fixture("free_port")()
            self.url = f"http://127.0.0.1:{port}/telegram-webhook"
            self.settings |= {"webhookUrl": self.url, "webhookPort": port}
            self.settings["webhookSecret"] = "hook-secret_0123"
            yield

    async def forge(self, text):
        update = {"update_id": 1, "message": self.server.message(PERSON, text)}
        headers = {"X-Telegram-Bot-Api-Secret-Token": "a-guess"}
        async with http.client() as client:
            return (await client.post(self.url, json=update, headers=headers)).status_code


class TestPolling(ChannelSuite):
    driver = Polling


class TestWebhook(ChannelSuite):
    driver = Webhook
