"""One WebSocket: frames in, and a bounded queue of frames out."""

import json
import logging
from collections import deque
from typing import Any

import trio
from starlette.types import Receive, Scope, Send
from starlette.websockets import WebSocketDisconnect

from openclaw.services import RequestError, read_json

from .listening import LINGER_SECONDS, Link

log = logging.getLogger("openclaw.gateway")
Json = dict[str, Any]
MAX_GREETING = 64 * 1024
MAX_PAYLOAD = 25 * 1024 * 1024
MAX_BUFFERED = 50 * 1024 * 1024
GOING_AWAY, PROTOCOL_ERROR, REFUSED, RESTARTING = 1001, 1002, 1008, 1012


def encode(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"), allow_nan=False)


class Connection:
    """Only its own `write` task ever waits for the client, so a slow one holds nobody up."""

    def __init__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self.link: Link = scope["state"]["link"]
        self.closing: tuple[int, str] | None = None
        self._receive, self._send = receive, send
        self._queue: deque[str] = deque()
        self._buffered = self._events = 0
        self._news = trio.Event()

    async def accept(self) -> None:
        await self._receive()
        self.link.limit_frames(self._send, MAX_GREETING)
        await self._send({"type": "websocket.accept"})

    def trust(self) -> None:
        self.link.limit_frames(self._send, MAX_PAYLOAD)

    async def request(self) -> Json:
        """The next frame that has an `id`. One without it cannot be answered, and raises."""
        message = await self._receive()
        if message["type"] == "websocket.disconnect":
            raise WebSocketDisconnect
        frame = read_json(message["text"] or message["bytes"] or "")
        if not isinstance(frame.get("id"), str | int):
            raise RequestError('A frame needs an id: {"type": "req", "id", "method", "params"}.')
        return frame

    def respond(self, request_id: object, payload: Any) -> None:
        self._post(encode({"type": "res", "id": request_id, "ok": True, "payload": payload}))

    def refuse(self, request_id: object, refusal: RequestError) -> None:
        error: Json = {"code": refusal.code, "message": str(refusal)}
        error |= {"details": refusal.details} if refusal.details else {}
        error |= {k: v for k, v in refusal.details.items() if k in ("retryable", "retryAfterMs")}
        self._post(encode({"type": "res", "id": request_id, "ok": False, "error": error}))

    def challenge(self, payload: Json) -> None:
        self._post(encode({"type": "event", "event": "connect.challenge", "payload": payload}))

    def announce(self, event: str, encoded_payload: str) -> None:
        self._events += 1
        head = encode({"type": "event", "event": event, "seq": self._events})
        self._post(f'{head[:-1]},"payload":{encoded_payload}}}')

    def close(self, code: int, reason: str) -> None:
        """After what is queued, if the client takes that soon."""
        self.closing = self.closing or (code, reason.encode()[:120].decode(errors="ignore"))
        self.link.cut(LINGER_SECONDS)
        self._news.set()

    def _post(self, text: str) -> None:
        if self._buffered > MAX_BUFFERED:
            if not self.closing:
                log.warning("A client was cut off, because it does not read what it is sent.")
            self.close(REFUSED, "too slow")
            return
        self._queue.append(text)
        self._buffered += len(text)
        self._news.set()

    async def write(self) -> None:
        while self._queue or not self.closing:
            if self._queue:
                text = self._queue.popleft()
                await self._send({"type": "websocket.send", "text": text})
                self._buffered -= len(text)
            else:
                self._news = trio.Event()
                await self._news.wait()
        code, reason = self.closing
        await self._send({"type": "websocket.close", "code": code, "reason": reason})
