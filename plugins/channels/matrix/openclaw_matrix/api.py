"""Calls to the homeserver, and its refusals as errors that name the remedy."""

import hashlib
import json
import re
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Any, Self
from urllib.parse import quote

import trio

from openclaw import ConfigError, DeliveryError, OpenClawError
from openclaw.kit import http
from openclaw.kit.channels import OutgoingFile
from openclaw.services import Account

if TYPE_CHECKING:
    import httpx

Json = dict[str, Any]
CALL_SECONDS = 60
UPLOAD_PIECE = 2**18
HOMESERVER = re.compile(r"https?://[^\s/?#@]+(/[^\s?#]*)?", re.I)
MXC = re.compile(r"mxc://(?P<server>[\w\[][\w.:\[\]-]*)/(?P<id>[\w-]+)", re.A)


class Refusal(DeliveryError):
    """The homeserver's own answer to a call, with its `errcode`."""

    def __init__(self, error: DeliveryError, status: int, code: str) -> None:
        super().__init__(str(error), kind=error.kind, retry_after=error.retry_after)
        self.status, self.code = status, code


class Homeserver:
    user_id: str
    """The bot's. `log_in` sets it, with the token."""

    def __init__(self, account: Account, client: "httpx.AsyncClient") -> None:
        self.account, self._client = account, client
        self.when_logged_out: OpenClawError | None = None
        """Raised instead of the `Refusal` of the token."""

    @classmethod
    @asynccontextmanager
    async def open(cls, account: Account) -> AsyncIterator[Self]:
        if not HOMESERVER.fullmatch(address := (account.setting("homeserver") or "").strip()):
            raise ConfigError(
                f"{account.path('homeserver')} holds no address. "
                "Write it as https://matrix.example.org."
            )
        proxy, root = await account.secret("proxy"), f"{address.rstrip('/')}/_matrix/"
        async with http.client(proxy=proxy, timeout=CALL_SECONDS, base_url=root) as client:
            yield cls(account, client)

    def use_token(self, token: str) -> None:
        self._client.headers["Authorization"] = f"Bearer {token}"

    def drop_token(self) -> None:
        self._client.headers.pop("Authorization", None)

    async def get(self, *path: str, **query: str | int) -> Any:
        return await self._call("GET", _client_path(path), params=query)

    async def post(self, *path: str, body: Json) -> Any:
        return await self._call("POST", _client_path(path), json=body)

    async def put(self, *path: str, body: Json) -> Any:
        return await self._call("PUT", _client_path(path), json=body)

    async def send(self, room: str, kind: str, content: Json, *, key: str = "") -> str:
        """Gives the event's id. With a `key` that was used before, the earlier event's."""
        sent = await self.put("rooms", room, "send", kind, _transaction(key), body=content)
        return str(sent["event_id"])

    async def redact(self, room: str, event_id: str) -> None:
        await self.put("rooms", room, "redact", event_id, _transaction(), body={})

    async def reactions(self, room: str, event_id: str) -> list[Json]:
        path = _client_path(("rooms", room, "relations", event_id, "m.annotation"), "v1")
        return list((await self._call("GET", path, params={"limit": 100}))["chunk"])

    async def upload(self, file: OutgoingFile) -> str:
        async def pieces() -> AsyncIterator[bytes]:
            while file.content and (
                piece := await trio.to_thread.run_sync(file.content.read, UPLOAD_PIECE)
            ):
                yield piece

        headers = {"Content-Type": file.media_type, "Content-Length": str(file.size)}
        answer = await self._call("POST", "media/v3/upload", content=pieces(), headers=headers)
        return str(answer["content_uri"])

    async def largest_upload(self) -> float:
        """In bytes. Beyond it a homeserver may hang up, which would look like a passing fault."""
        limits = await self._call("GET", "client/v1/media/config")
        return float(limits.get("m.upload.size") or "inf")

    def download(self, uri: str) -> AsyncIterator[bytes]:
        if not (media := MXC.fullmatch(uri)):
            raise OpenClawError("its address is not that of a Matrix file")
        path = _client_path(("media", "download", media["server"], media["id"]), "v1")
        # httpx keeps the token from a redirect to another host, such as the homeserver's CDN.
        return http.download("Matrix", self._client, path, follow_redirects=True)

    async def _call(self, method: str, path: str, **options: Any) -> Any:
        with http.transport_errors("Matrix"):
            response = await self._client.request(method, path, **options)
        try:
            answer = json.loads(response.content)
        except ValueError:
            answer = None
        if response.is_success and answer is not None:
            return answer
        if not (isinstance(answer, dict) and "errcode" in answer):
            raise self._not_a_homeserver(response)
        if response.status_code == 401 and self.when_logged_out:
            raise self.when_logged_out
        error = http.status_error("Matrix", response, f"{answer.get('error') or answer['errcode']}")
        error.retry_after = error.retry_after or answer.get("retry_after_ms", 0) / 1000 or None
        raise Refusal(error, response.status_code, answer["errcode"])

    def _not_a_homeserver(self, response: "httpx.Response") -> OpenClawError:
        """Something else has answered, such as a web site or the proxy before the homeserver."""
        if response.status_code > 405:
            return http.status_error("Matrix", response)
        return ConfigError(
            f"{response.url.host} does not answer as a Matrix homeserver (HTTP "
            f"{response.status_code}). Correct {self.account.path('homeserver')}: a Matrix app "
            "shows the address in its settings, and it may differ from the end of your user id."
        )


def _client_path(steps: tuple[str, ...], version: str = "v3") -> str:
    # Ids come from strangers, and a dot must not climb out of the path.
    escaped = (quote(step, safe="") if step.strip(".") else "%2E" * len(step) for step in steps)
    return "/".join(["client", version, *escaped])


def _transaction(key: str = "") -> str:
    return hashlib.sha256(key.encode()).hexdigest() if key else secrets.token_hex(16)
