"""The made-up platform. Like a real one, it refuses what it does not understand."""

import base64
import itertools
import json
import threading
from contextlib import ExitStack

from openclaw.testing import LoopbackServer, Response
from openclaw.testing.websocket import WebSocketServer

LIMIT, BUTTON_BYTES = 500, 100


class ExampleServer(ExitStack):
    """One app. Until an event is acknowledged, each new connection is sent it again."""

    def __init__(self, bot="claw"):
        super().__init__()
        self.bot, self.secret = bot, f"{bot}-secret-0123456789"
        self.messages, self.sent, self.files, self.unacknowledged = {}, [], {}, {}
        self.refusals = []
        self._ids, self._lock, self._peer = itertools.count(1), threading.RLock(), None
        self._serving = threading.Lock()
        self.sockets = self.enter_context(WebSocketServer(self._serve, self._refuse))
        self.http = self.enter_context(LoopbackServer(self._respond))
        self.settings = {"appId": "0042", "appSecret": self.secret, "apiRoot": self.http.url}

    def say(self, sender, room, **fields):
        message = {"id": f"m{next(self._ids)}", "from": sender, "room": room} | fields
        self.messages[message["id"]] = message
        self.push(message)
        return message["id"]

    def push(self, message):
        with self._lock:
            event = message | {"event": next(self._ids)}
            self.unacknowledged[event["event"]] = event
            if self._peer:
                self._peer.send(event)

    def post(self, text, room, *, pings=True, **fields):
        message = {"id": f"m{next(self._ids)}", "from": self.bot, "room": room, "text": text}
        self.messages[message["id"]] = message = message | fields
        message["pinged"] = pings and "@all" in text
        self.sent.append(message)
        return message

    def _refuse(self, request):
        return None if request.path == f"/?ticket={self.secret[::-1]}" else 403

    def _serve(self, peer):
        with self._serving:  # all that the last connection acknowledged counts for this one
            with self._lock:
                self._peer = peer
                peer.send({"hello": self.bot})
                for event in self.unacknowledged.values():
                    peer.send(event)
            for frame in peer:
                with self._lock:
                    self.unacknowledged.pop(json.loads(frame)["ack"], None)

    def _respond(self, request):
        expected = base64.b64encode(f"0042:{self.secret}".encode()).decode()
        if request.headers.get("authorization") != f"Basic {expected}":
            return Response(b"", 401)
        if request.path in self.files:
            return Response(self.files[request.path])
        if request.path == "/me":
            socket = f"{self.sockets.url}/?ticket={self.secret[::-1]}"
            return Response({"id": self.bot, "name": f"@{self.bot}", "socket": socket})
        if self.refusals:
            return self.refusals.pop(0)
        asked = request.json
        if len(asked["text"].encode("utf-16-le")) > 2 * LIMIT:
            return Response(b"the text is too long", 400)
        if any(len(data.encode()) > BUTTON_BYTES for data in asked["buttons"].values()):
            return Response(b"a button's data is too long", 400)
        with self._lock:
            return Response({"/send": self._send, "/edit": self._edit}[request.path](asked))

    def _send(self, asked):
        earlier = (one for one in self.sent if asked["key"] and one.get("key") == asked["key"])
        return {"id": (next(earlier, None) or self.post(**asked))["id"]}

    def _edit(self, asked):
        message = self.messages[asked["id"]]
        message["pinged"] |= asked.get("pings", True) and "@all" in asked["text"]
        message.update(text=asked["text"], buttons=asked["buttons"])
        return {}
