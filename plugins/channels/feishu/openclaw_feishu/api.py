"""Calls to the open platform, and what its refusals mean."""

import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Any, Literal, Self

from openclaw import ConfigError, DeliveryError
from openclaw.kit import http
from openclaw.kit.channels import ExpiringToken
from openclaw.services import Account

if TYPE_CHECKING:
    from httpx import AsyncClient, Response

Json = dict[str, Any]
DOMAINS = {"feishu": "https://open.feishu.cn", "lark": "https://open.larksuite.com"}
WHERE = "Copy it from the developer console, under Credentials & Basic Info."
NO_PERMISSION = 99991672
STALE_TOKEN = (99991661, 99991663, 99991664, 99991668)
BUSY = (1, 230020, 230049, 99991400, 1000040343)
BAD_CARD = (200860, 230025, 230099, 300305)
ADD_THE_BOT = "Add the Bot feature in the developer console, and publish a new version."
REMEDIES = {
    NO_PERMISSION: "Grant it in the developer console, and publish a new version.",
    11205: ADD_THE_BOT,
    230002: "Add the bot to that group.",
    230006: ADD_THE_BOT,
    230013: "Add that person to the app's availability, and publish a new version.",
    230034: "Check the id; a person's open_id is different in each app.",
}


class Refusal(DeliveryError):
    """Feishu said no. Its `code` says more than the HTTP status, which may be 200."""

    def __init__(self, response: "Response", answer: Json) -> None:
        self.code: int = answer["code"]
        usual = http.status_error("Feishu", response)
        kind: Literal["retry", "markup", "rejected"] = "rejected"
        if self.code in BAD_CARD:
            kind = "markup"
        elif self.code in (*BUSY, *STALE_TOKEN) or (response.is_error and usual.kind == "retry"):
            kind = "retry"
        pause = response.headers.get("x-ogw-ratelimit-reset", "")
        reason = str(answer.get("msg") or "no reason given").rstrip(". ")
        super().__init__(
            f"Feishu refused it ({self.code}): {reason}. {REMEDIES.get(self.code, '')}".strip(),
            kind=kind,
            retry_after=int(pause) if kind == "retry" and pause.isdecimal() else usual.retry_after,
        )


class Api:
    def __init__(self, account: Account, client: "AsyncClient", app_id: str, secret: str) -> None:
        self.account, self.app_id = account, app_id
        self._client, self._secret = client, secret
        self._token = ExpiringToken(account.host, self._fetch_token)

    @classmethod
    @asynccontextmanager
    async def open(cls, account: Account) -> AsyncIterator[Self]:
        if not (app_id := str(account.setting("appId") or "").strip()):
            raise ConfigError(f"{account.path('appId')} holds nothing. {WHERE}")
        secret = await account.credential("appSecret", WHERE)
        async with http.client(base_url=_root(account), timeout=60) as client:
            yield cls(account, client, app_id, secret)

    async def call(self, method: str, path: str, **options: Any) -> Json:
        """The `data` that `/open-apis/<path>` gives. `options` are httpx's."""
        async with self._authorised(method, path, **options) as response:
            await response.aread()
        answer = self._answer(response)
        return answer.get("data") or answer

    async def download(self, path: str) -> AsyncIterator[bytes]:
        async with self._authorised("GET", path) as response:
            async for chunk in response.aiter_bytes():
                yield chunk

    async def socket_address(self) -> Json:
        credentials = {"AppID": self.app_id, "AppSecret": self._secret}
        return dict((await self._sign_in("/callback/ws/endpoint", credentials))["data"])

    @asynccontextmanager
    async def _authorised(
        self, method: str, path: str, **options: Any
    ) -> AsyncIterator["Response"]:
        """A response with a good status. A token that went stale early is replaced, once."""
        refused = None
        while True:
            token = await self._token.get(refused=refused)
            headers = {"Authorization": f"Bearer {token}"}
            with http.transport_errors("Feishu"):
                async with self._client.stream(
                    method, f"/open-apis/{path}", headers=headers, **options
                ) as response:
                    if response.is_success:
                        yield response
                        return
                    await response.aread()
            error = self._failure(response)
            if refused or not (isinstance(error, Refusal) and error.code in STALE_TOKEN):
                raise error
            refused = token

    async def _fetch_token(self) -> tuple[str, float]:
        credentials = {"app_id": self.app_id, "app_secret": self._secret}
        answer = await self._sign_in("/open-apis/auth/v3/tenant_access_token/internal", credentials)
        return answer["tenant_access_token"], answer["expire"]

    async def _sign_in(self, path: str, credentials: Json) -> Json:
        try:
            with http.transport_errors("Feishu"):
                return self._answer(await self._client.post(path, json=credentials))
        except DeliveryError as error:
            if not isinstance(error, Refusal) or error.kind == "retry":  # no message has left
                raise DeliveryError(
                    str(error), kind="retry", retry_after=error.retry_after
                ) from None
            raise ConfigError(
                f"{error} Check {self.account.path('appSecret')} and appId against the developer "
                'console. An app made on Lark needs domain: "lark".'
            ) from None

    def _answer(self, response: "Response") -> Json:
        if (answer := http.object_in(response) or {}).get("code") != 0:
            raise self._failure(response)
        return answer

    def _failure(self, response: "Response") -> DeliveryError:
        if (answer := http.object_in(response) or {}).get("code"):
            return Refusal(response, answer)
        return http.foreign_error("Feishu", response, self.account.path("domain"))


def _root(account: Account) -> str:
    domain: str = account.setting("domain").strip()
    if not re.match(r"https?://[^/\s]", root := DOMAINS.get(domain.lower(), domain)):
        raise ConfigError(
            f'{account.path("domain")} is "{domain}". Write "feishu", "lark" or a web address.'
        )
    return root
