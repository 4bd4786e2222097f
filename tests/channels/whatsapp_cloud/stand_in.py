"""Meta's Cloud API for one number. It refuses what Meta's documentation says that it would."""

import hmac
import http.client
import json
import re
import threading
import time
from dataclasses import dataclass, field
from email import message_from_bytes, policy
from itertools import count
from urllib.parse import parse_qsl, urlsplit

from openclaw.testing import LoopbackServer, Response

MEGABYTES = {
    "image/jpeg": 5, "image/png": 5, "audio/aac": 16, "audio/amr": 16, "audio/mp4": 16,
    "audio/mpeg": 16, "audio/ogg": 16, "video/mp4": 16, "video/3gpp": 16, "text/plain": 100,
    "application/pdf": 100, "application/msword": 100,
}  # fmt: skip
MEDIA_FIELDS = {"image": "caption", "video": "caption", "audio": "voice"}
MEDIA_FIELDS |= {"document": "caption filename"}
CLOSED = (131047, "More than 24 hours have passed since the customer last replied.")


class Refusal(Exception):
    def __init__(self, message, code=100, status=400, **more):
        error = {"message": f"(#{code}) {message}", "type": "OAuthException", "code": code}
        self.response = Response({"error": error | more}, status)


def require(condition, message, code=100):
    if not condition:
        raise Refusal(message, code)


def only(holder, needed, allowed=""):
    require(not (missing := {*needed.split()} - {*holder}), f"{missing} is required")
    require(not (extra := {*holder} - {*f"{needed} {allowed}".split()}), f"Unexpected {extra}")


def sized(text, most):
    require(0 < len(text.encode("utf-16-le")) // 2 <= most, f"Must have 1 to {most} characters")
    return text


@dataclass(frozen=True)
class Person:
    user_id: str
    phone: str
    name: str = "Ann"
    hides_number: bool = False


@dataclass
class Media:
    name: str
    media_type: str
    data: bytes


@dataclass
class Sent:
    id: str
    to: Person
    body: dict
    text: str = ""
    file: Media | None = None
    buttons: dict = field(default_factory=dict)


ANN = Person("US.13491208655302741918", "15551230001")


class Meta(LoopbackServer):
    token, secret, verify_token = "EAAG-token-0123456789", "app-secret-0123456789", "verify-012345"

    def __init__(self, number="106540352242922"):
        super().__init__(self._respond)
        self.number, self.media_root = number, self.url
        self.webhook = lambda: ""
        self.people, self.open_windows = {ANN}, set()
        self.said, self.sent, self.reactions, self.receipts = {}, [], [], []
        self.refusals, self.late_failures = [], []
        """For the next sends: a `Refusal` or None; a code with its details."""
        self.pending, self._media, self._ids = [], {}, count(1)
        threading.Thread(target=self._keep_pushing, daemon=True).start()

    @property
    def settings(self):
        secrets = {"accessToken": self.token, "appSecret": self.secret}
        where = {"apiRoot": f"{self.url}/v26.0", "phoneNumberId": self.number}
        return where | secrets | {"verifyToken": self.verify_token}

    @property
    def texts(self):
        return [sent.text for sent in self.sent]

    # To the webhook

    def change(self, field="messages", **value):
        metadata = {"display_phone_number": "15550783881", "phone_number_id": self.number}
        value = {"messaging_product": "whatsapp", "metadata": metadata} | value
        return {"field": field, "value": value}

    def message(self, person, kind, content, **more):
        """A change that holds it. It opens the person's window."""
        self.people.add(person)
        self.open_windows.add(person.user_id)
        said = {"from_user_id": person.user_id, "id": self._wamid(), "timestamp": self._now()}
        said |= {} if person.hides_number else {"from": person.phone}
        said |= {"type": kind, kind: content} | more
        self.said[said["id"]] = self.change(contacts=[self._contact(person)], messages=[said])
        return self.said[said["id"]]

    def say(self, person, content, kind="text", **more):
        content = {"body": content} if kind == "text" else content
        self.push([change := self.message(person, kind, content, **more)])
        return change["value"]["messages"][0]["id"]

    def press(self, sent, title):
        reply = {
            "type": "button_reply",
            "button_reply": {"id": sent.buttons[title], "title": title},
        }
        self.say(sent.to, reply, "interactive", context={"from": "15550783881", "id": sent.id})

    def file(self, media):
        self._media[media_id := str(9000 + next(self._ids))] = media
        return {"id": media_id, "mime_type": media.media_type, "sha256": "0" * 64}

    def envelope(self, *entries):
        entries = [{"id": "102290129340398", "changes": changes} for changes in entries]
        return json.dumps({"object": "whatsapp_business_account", "entry": entries}).encode()

    def push(self, *entries):
        self.pending.append(self.envelope(*entries))

    def post(self, body, secret=None):
        signature = hmac.new((secret or self.secret).encode(), body, "sha256").hexdigest()
        return self.call_webhook("POST", "", body, {"X-Hub-Signature-256": f"sha256={signature}"})

    def call_webhook(self, method, query, body=None, headers=None):
        url = urlsplit(self.webhook())
        link = http.client.HTTPConnection(url.netloc, timeout=60)
        try:
            link.request(method, url.path + query, body, headers or {})
            response = link.getresponse()
            return response.status, response.read().decode()
        finally:
            link.close()

    def _keep_pushing(self):
        """One that is refused comes again, and later ones do not wait for it."""
        while not self.closing.wait(0.01):
            for body in [*self.pending] if self.webhook().startswith("http") else ():
                try:
                    if self.post(body)[0] == 200:
                        self.pending.remove(body)
                except (OSError, http.client.HTTPException):
                    break

    def _contact(self, person):
        contact = {"profile": {"name": person.name}, "user_id": person.user_id}
        if person.hides_number:
            return contact | {"profile": {"name": person.name, "username": person.name.lower()}}
        return contact | {"wa_id": person.phone}

    def _status(self, sent, state, **more):
        status = {"id": sent.id, "status": state, "timestamp": self._now(), **more}
        status |= {"recipient_id": sent.to.phone, "recipient_user_id": sent.to.user_id}
        if mark := sent.body.get("biz_opaque_callback_data"):
            status["biz_opaque_callback_data"] = mark
        return self.change(contacts=[self._contact(sent.to)], statuses=[status])

    def _wamid(self):
        return f"wamid.HBgL{self.number}{next(self._ids)}=="

    def _now(self):
        return str(int(time.time()))

    # The API

    def _respond(self, request):
        url = urlsplit(request.path)
        try:
            if request.headers.get("authorization") != f"Bearer {self.token}":
                raise Refusal("Error validating access token: Session has expired", 190, 401)
            proof = hmac.new(self.secret.encode(), self.token.encode(), "sha256").hexdigest()
            given = dict(parse_qsl(url.query)).get("appsecret_proof", proof)
            require(given == proof, "Invalid appsecret_proof provided in the API argument")
            return Response(self._route(request, url.path.split("/")[1:], url.query))
        except Refusal as refusal:
            return refusal.response

    def _route(self, request, path, query):
        match request.method, *path:
            case "GET", "attachments":
                return self._media[dict(parse_qsl(query))["mid"]].data
            case "GET", "v26.0", self.number:
                names = {"display_phone_number": "+1 555-078-3881", "verified_name": "Claw Shop"}
                return {"id": self.number} | names
            case "GET", "v26.0", media_id if media := self._media.get(media_id):
                url = f"{self.media_root}/attachments?mid={media_id}"
                facts = {"mime_type": media.media_type, "file_size": len(media.data), "sha256": "0"}
                return {"id": media_id, "url": url, "messaging_product": "whatsapp"} | facts
            case "POST", "v26.0", self.number, "media":
                return self._upload(request)
            case "POST", "v26.0", self.number, "messages":
                require(request.json.get("messaging_product") == "whatsapp", "messaging_product")
                return (self._read if "status" in request.json else self._send)(request.json)
        raise Refusal(f"Object with ID '{path[1]}' does not exist", error_subcode=33)

    def _upload(self, request):
        head = f"Content-Type: {request.headers['content-type']}\r\n\r\n".encode()
        parts = message_from_bytes(head + request.body, policy=policy.HTTP).iter_parts()
        form = {part.get_param("name", header="content-disposition"): part for part in parts}
        only(form, "file messaging_product type")
        media_type, data = form["file"].get_content_type(), form["file"].get_payload(decode=True)
        require(media_type in MEGABYTES, f"Param file may not be of type '{media_type}'")
        require(len(data) <= MEGABYTES[media_type] * 2**20, "File too large")
        return {"id": self.file(Media("", media_type, data))["id"]}

    def _read(self, body):
        only(body, "messaging_product status message_id", "typing_indicator")
        require(body["status"] == "read" and body["message_id"] in self.said, "No such message")
        require(body.get("typing_indicator") in (None, {"type": "text"}), "typing_indicator")
        self.receipts.append((body["message_id"], "typing_indicator" in body))
        return {"success": True}

    def _send(self, body):
        kind, to = body.get("type"), "to" if "to" in body else "recipient"
        optional = "recipient_type context biz_opaque_callback_data"
        only(body, f"messaging_product {to} type {kind}", optional)
        require(body.get("recipient_type", "individual") == "individual", "recipient_type")
        sized(body.get("biz_opaque_callback_data", "-"), 512)
        require(re.fullmatch(r"\+?\d+" if to == "to" else r"[A-Z]{2}\.\d+", body[to]), to, 131009)
        found = [p for p in [*self.people] if body[to].lstrip("+") in (p.phone, p.user_id)]
        require(found, "Recipient phone number not in allowed list", 131030)
        if "context" in body:
            require(body["context"]["message_id"].startswith("wamid."), "context", 131009)
        sent = Sent(self._wamid(), found[0], body)
        self._fill(sent, kind, body[kind])
        if kind != "reaction":
            self._deliver(sent)
        contact = {"input": body[to], "wa_id" if to == "to" else "user_id": body[to].lstrip("+")}
        return {
            "messaging_product": "whatsapp",
            "contacts": [contact],
            "messages": [{"id": sent.id}],
        }

    def _fill(self, sent, kind, content):
        if kind == "text":
            only(content, "body", "preview_url")
            sent.text = sized(content["body"], 4096)
        elif kind == "reaction":
            only(content, "message_id emoji")
            require(content["message_id"] in self.said, "No such message", 131009)
            self.reactions.append((content["message_id"], content["emoji"]))
        elif kind == "interactive":
            only(content, "type body action")
            require(content["type"] == "button", "Only reply buttons are known here")
            replies = [button["reply"] for button in content["action"]["buttons"]]
            sent.text = sized(content["body"]["text"], 1024)
            sent.buttons = {sized(r["title"], 20): sized(r["id"], 256) for r in replies}
            require(1 <= len(replies) <= 3, "Invalid buttons count", 131009)
            require(len({*sent.buttons.values()}) == len(replies), "Duplicate button", 131009)
        else:
            require(kind in MEDIA_FIELDS, f"Unknown type {kind}")
            only(content, "id", MEDIA_FIELDS[kind])
            media = self._media[content["id"]]
            require(kind == "document" or media.media_type.startswith(kind), "Wrong type", 131053)
            sent.file = Media(content.get("filename", ""), media.media_type, media.data)
            sent.text = sized(content["caption"], 1024) if "caption" in content else ""

    def _deliver(self, sent):
        if self.refusals and (refusal := self.refusals.pop(0)):
            raise refusal
        failure = None if sent.to.user_id in self.open_windows else CLOSED
        if failure := failure or (self.late_failures and self.late_failures.pop(0)):
            error = {"code": failure[0], "title": "Failed", "message": "Failed"}
            error["error_data"] = {"details": failure[1]}
            for _ in range(2):  # any push may come twice
                self.push([self._status(sent, "failed", errors=[error])])
        else:
            self.push([self._status(sent, "sent"), self._status(sent, "delivered")])
            self.sent.append(sent)  # last, so that whoever sees it finds its statuses on their way
