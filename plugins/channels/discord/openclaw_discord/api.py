"""Calls to the REST API, and what its refusals mean."""

import json
import re
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from typing import TYPE_CHECKING, Any, Self

from openclaw import ConfigError, DeliveryError
from openclaw.kit import http
from openclaw.kit.channels import OutgoingFile
from openclaw.services import Account, RequestError, read_json

from .buckets import Buckets

if TYPE_CHECKING:
    from httpx import AsyncClient, Response

Json = dict[str, Any]
USER_AGENT = "DiscordBot (openclaw-gateway, 1)"
API_ROOT = "plugins.entries.discord.config.apiRoot"
GET_A_TOKEN = "Press Reset Token on the app's Bot page in the Developer Portal"
UNKNOWN_MESSAGE, STALE_INTERACTION = 10008, 50027
REMEDIES = {
    10003: "Check the channel's id. For a person, write user:ID.",
    40005: "Send a smaller file, or a link to it.",
    40067: "This forum wants a tag on each post. Switch that off, or send to one of its posts.",
    50001: "Invite the bot to that server, and let its role View Channel there.",
    50007: "That person must share a server with the bot, and allow direct messages from it.",
    50013: "Give the bot's role the permissions that `openclaw channels status --probe` links to.",
}


class Refusal(DeliveryError):
    """Discord said no. `code` is its own number for the reason."""

    def __init__(self, response: "Response", answer: Json) -> None:
        self.code = answer.get("code", 0)
        details = re.findall(r'"message": "(.*?)"', json.dumps(answer.get("errors")))
        reason = ", ".join([str(answer.get("message", response.reason_phrase)), *details])
        usual = http.status_error("Discord", response, reason.rstrip("."))
        super().__init__(
            f"{usual}. {REMEDIES.get(self.code, '')}".strip(),
            kind=usual.kind,
            retry_after=answer.get("retry_after", usual.retry_after),
        )


def wrong_token(account: Account) -> ConfigError:
    return ConfigError(
        f"Discord refused the bot token. {GET_A_TOKEN}, and correct {account.path('token')}."
    )


class Api:
    def __init__(self, account: Account, client: "AsyncClient", root: str, token: str) -> None:
        self.account, self.client, self.root, self.token = account, client, root, token
        self._buckets = Buckets(account.host.now)
        self._token_refused = False

    @classmethod
    @asynccontextmanager
    async def open(cls, account: Account) -> AsyncIterator[Self]:
        token = (await account.credential("token", f"{GET_A_TOKEN}.")).removeprefix("Bot ")
        if not re.fullmatch(r"[\w.-]+", token, re.ASCII):
            raise ConfigError(f"{account.path('token')} holds no bot token. {GET_A_TOKEN}.")
        root = account.host.config.settings("discord")["apiRoot"].rstrip("/")
        proxy = await account.secret("proxy")
        async with http.client(proxy=proxy, headers={"User-Agent": USER_AGENT}) as client:
            yield cls(account, client, root, token)

    async def get(self, path: str, **query: str | int) -> Any:
        return await self._request("GET", path, params=query)

    async def find(self, path: str, **query: str | int) -> Any:
        """None if it is gone, or hidden from the bot."""
        try:
            return await self.get(path, **query)
        except Refusal as refusal:
            if refusal.kind != "rejected":
                raise
            return None

    async def call(
        self, method: str, path: str, body: Any = None, files: Sequence[OutgoingFile] = ()
    ) -> Any:
        if not files:
            return await self._request(method, path, json=body)
        uploads = {f"files[{n}]": (f.name, f.content, f.media_type) for n, f in enumerate(files)}
        fields = {"payload_json": json.dumps(body)}
        return await self._request(method, path, data=fields, files=uploads)

    async def _request(self, method: str, path: str, **options: Any) -> Any:
        if self._token_refused:  # each 401 counts towards a ban too
            raise wrong_token(self.account)
        await self._buckets.take(method, path)
        with http.transport_errors("Discord"):
            headers = {"Authorization": f"Bot {self.token}"}
            response = await self.client.request(
                method, self.root + path, headers=headers, **options
            )
        self._buckets.learn(method, path, response.headers)
        answer = _read(response)
        if response.is_success and (answer is not None or response.status_code == 204):
            return answer
        if not isinstance(answer, dict) and response.status_code < 500:
            if response.status_code not in (413, 429):
                raise http.foreign_error("Discord", response, API_ROOT)
            answer = {"global": True}  # from Cloudflare, which knows no routes
        answer = answer if isinstance(answer, dict) else {}
        refusal = Refusal(response, answer)
        if response.status_code == 401 and refusal.code != STALE_INTERACTION:
            self._token_refused = True
            raise wrong_token(self.account)
        if response.status_code == 429 and refusal.retry_after:
            everything = bool(answer.get("global"))
            self._buckets.bar(method, path, refusal.retry_after, everything=everything)
        raise refusal


def _read(response: "Response") -> Any:
    """Its JSON, which may be a list."""
    with suppress(RequestError):
        return read_json(b'{"all": %b}' % response.content)["all"]
    return None
