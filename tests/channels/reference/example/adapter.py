import base64
import re
from contextlib import ExitStack, asynccontextmanager

from openclaw import Attachment, Chat, ConfigError, Message, Receipt, Sender
from openclaw.kit import http, websocket
from openclaw.kit.channels import button_data, button_text, open_attachment
from openclaw.services import Adapter, Capabilities

NAME, REMEDY = "Example", "Copy it from the app's page."
BUTTON_BYTES, UPLOAD_MB = 100, 8


class Example(Adapter):
    capabilities = Capabilities(
        limit=500,
        unit="utf16",
        attachments=5,
        caption_limit=500,
        edits=True,
        threads=True,
        buttons=True,
        idempotent=True,
        direct_interval=1,
        group_interval=1,
    )

    @asynccontextmanager
    async def connect(self):
        account = self.account
        secret = await account.credential("appSecret", REMEDY, file="appSecretFile")
        self.proxy = await account.secret("proxy")
        async with http.client(
            base_url=account.setting("apiRoot"),
            auth=(account.setting("appId") or "", secret),
            proxy=self.proxy,
            timeout=account.setting("timeoutSeconds"),
        ) as self.client:
            yield

    async def call(self, path, **body):
        with http.transport_errors(NAME):
            response = await self.client.post(path, json=body)
        if not response.is_success:
            raise self.failure(response)
        return response.json()

    def failure(self, response):
        if response.status_code == 401:
            key = self.account.path("appSecret")
            return ConfigError(f"{NAME} refused the app's id and secret. Correct {key}.")
        return http.status_error(NAME, response, response.text)

    async def probe(self):
        return (await self.call("/me"))["name"]

    async def listen(self):
        me = await self.call("/me")
        self.account.own_id = me["id"]
        async with websocket.connect(NAME, me["socket"], proxy=self.proxy) as socket:
            await socket.receive_json()  # the greeting: events can arrive from now on
            self.account.alive()
            while True:
                await self.take(socket, await socket.receive_json())

    async def take(self, socket, event):
        await self.account.receive(await self.message(event))
        await socket.send({"ack": event["event"]})

    async def message(self, event):
        own, room = self.account.own_id, event["room"]
        pressed = "data" in event and await button_text(self.account, event["data"])
        target = event.get("reply_to") or {}
        return Message(
            id=event["id"],
            chat=Chat(
                channel="example",
                account=self.account.id,
                id=room,
                kind="group" if room.startswith("#") else "direct",
                thread=event.get("thread"),
            ),
            sender=Sender(id=event["from"]),
            text=pressed or event.get("text", ""),
            attachments=[
                Attachment(name=file["name"], media_type=file["type"], ref=file["path"])
                for file in event.get("files", ())
            ],
            reply_to=target.get("id"),
            mentioned=own in (target.get("from"), *re.findall(r"@(\w+)", event.get("text", ""))),
        )

    def download(self, attachment):
        return http.download(NAME, self.client, attachment.ref)

    async def send(self, part):
        with ExitStack() as stack:
            opened = [
                stack.enter_context(open_attachment(NAME, one, UPLOAD_MB))
                for one in part.attachments
            ]
            files = {
                f.name: base64.b64encode(f.content.read()).decode() for f in opened if f.content
            }
        where = {"room": part.chat.id, "thread": part.chat.thread, "reply_to": part.reply_to}
        sent = await self.call("/send", key=part.id, files=files, **where, **await self.body(part))
        return Receipt(message_id=sent["id"])

    async def edit(self, message_id, part):
        await self.call("/edit", id=message_id, **await self.body(part))

    async def body(self, part):
        buttons = {
            b.label: await button_data(self.account, b.text, BUTTON_BYTES) for b in part.buttons
        }
        return {"text": part.text, "buttons": buttons, "pings": False}
