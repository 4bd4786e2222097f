"""Calls to DingTalk's two APIs, and what their refusals mean."""

import re
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import aclosing, asynccontextmanager
from typing import TYPE_CHECKING, Any, Literal, Self
from urllib.parse import urlsplit

from openclaw import ConfigError, DeliveryError
from openclaw.kit import http
from openclaw.kit.channels import ExpiringToken, OutgoingFile
from openclaw.services import Account

if TYPE_CHECKING:
    from httpx import AsyncClient, Response

Json = dict[str, Any]
WHERE = "Copy it from the developer console, under Credentials and Basic Information."
THROTTLED = re.compile(r"^(130101|410100|660026|90018)$|too\.?fast|QpsLimit|Throttling", re.I)
THROTTLED_SECONDS = 60
"""DingTalk names no pause, and counts by the minute."""
STALE_TOKEN = ("InvalidAuthentication", "40014", "42001")
NO_PERMISSION = "Forbidden.AccessDenied.AccessTokenPermissionDenied"
SYSTEM_BUSY = "-1"


class Refusal(DeliveryError):
    """DingTalk said no. The older API does so with the status 200."""

    def __init__(self, response: "Response", code: str, reason: str) -> None:
        self.code, usual = code, http.status_error("DingTalk", response)
        is_throttled = bool(THROTTLED.search(code))
        passes = is_throttled or code in (SYSTEM_BUSY, *STALE_TOKEN)
        kind: Literal["retry", "rejected"] = "rejected"
        if passes or (response.is_error and usual.kind == "retry"):
            kind = "retry"
        remedy = ""
        if code == NO_PERMISSION:
            remedy = " Grant it in the developer console, under Permissions."
        elif "robot" in code.lower():
            remedy = " Check robotCode, and that the robot is published and in that chat."
        super().__init__(
            f"DingTalk refused it ({code}): {reason.rstrip('.。 ')}.{remedy}",
            kind=kind,
            retry_after=usual.retry_after or (THROTTLED_SECONDS if is_throttled else None),
        )


class Api:
    def __init__(self, account: Account, client: "AsyncClient", app_id: str, secret: str) -> None:
        self.account, self.robot_code = account, account.setting("robotCode") or app_id
        self._client, self._app_id, self._secret = client, app_id, secret
        self._root, self._old_root = _root(account, "endpoint"), _root(account, "oapiEndpoint")
        self.token = ExpiringToken(account.host, self._fetch_token)

    @classmethod
    @asynccontextmanager
    async def open(cls, account: Account) -> AsyncIterator[Self]:
        if not (app_id := str(account.setting("clientId") or "").strip()):
            raise ConfigError(f"{account.path('clientId')} holds nothing. {WHERE}")
        secret = await account.credential("clientSecret", WHERE)
        async with http.client(timeout=60) as client:
            yield cls(account, client, app_id, secret)

    async def call(self, method: str, path: str, **options: Any) -> Json:
        """What `/v1.0/<path>` gives. `options` are httpx's."""
        url, header = f"{self._root}/v1.0/{path}", "x-acs-dingtalk-access-token"
        return await self._with_token(
            lambda token: self._request(method, url, headers={header: token}, **options)
        )

    async def upload(self, kind: str, file: OutgoingFile) -> str:
        url, files = f"{self._old_root}/media/upload", {"media": (file.name, file.content)}
        answer = await self._with_token(
            lambda token: self._request(
                "POST", url, params={"access_token": token}, data={"type": kind}, files=files
            )
        )
        return str(answer["media_id"])

    async def download(self, code: str) -> AsyncIterator[bytes]:
        body = {"robotCode": self.robot_code, "downloadCode": code}
        url = (await self.call("POST", "robot/messageFiles/download", json=body))["downloadUrl"]
        async with aclosing(http.download("DingTalk", self._client, url)) as chunks:
            async for chunk in chunks:
                yield chunk

    def is_own(self, url: str) -> bool:
        return urlsplit(url)[:2] in (urlsplit(self._root)[:2], urlsplit(self._old_root)[:2])

    async def post_to_webhook(self, url: str, body: Json) -> None:
        await self._request("POST", url, json=body)

    async def open_stream(self, topic: str) -> Json:
        body = {"clientId": self._app_id, "clientSecret": self._secret, "ua": "openclaw-python"}
        subscriptions = {"subscriptions": [{"type": "CALLBACK", "topic": topic}]}
        return await self._sign_in("gateway/connections/open", body | subscriptions, "ticket")

    async def _with_token(self, request: Callable[[str], Awaitable[Json]]) -> Json:
        """A token that went stale early is replaced, once."""
        token = await self.token.get()
        try:
            return await request(token)
        except Refusal as refusal:
            if refusal.code not in STALE_TOKEN:
                raise
        return await request(await self.token.get(refused=token))

    async def _fetch_token(self) -> tuple[str, float]:
        body = {"appKey": self._app_id, "appSecret": self._secret}
        answer = await self._sign_in("oauth2/accessToken", body, "accessToken")
        return answer["accessToken"], answer["expireIn"]

    async def _sign_in(self, path: str, body: Json, wanted: str) -> Json:
        try:
            answer = await self._request("POST", f"{self._root}/v1.0/{path}", json=body)
        except DeliveryError as error:
            if isinstance(error, Refusal) and (
                error.kind == "rejected" or error.code == "authFailed"
            ):
                raise ConfigError(
                    f"{error} Check {self.account.path('clientSecret')} and clientId against the "
                    "developer console."
                ) from None
            # No message has left, so its outcome is not unknown.
            raise DeliveryError(str(error), kind="retry", retry_after=error.retry_after) from None
        if wanted not in answer:
            raise ConfigError(f"No {wanted} came. Check {self.account.path('endpoint')}.")
        return answer

    async def _request(self, method: str, url: str, **options: Any) -> Json:
        with http.transport_errors("DingTalk"):
            response = await self._client.request(method, url, **options)
        answer = http.object_in(response)
        if answer and (code := answer.get("errcode") or (response.is_error and answer.get("code"))):
            reason = answer.get("errmsg") or answer.get("message") or "no reason given"
            raise Refusal(response, str(code), str(reason))
        if answer is not None and response.is_success:
            return answer
        keys = f"{self.account.path('endpoint')}, oapiEndpoint"
        raise http.foreign_error("DingTalk", response, keys)


def _root(account: Account, key: str) -> str:
    root: str = account.setting(key)
    if not re.match(r"https?://[^/\s]", root):
        raise ConfigError(f"{account.path(key)} is no web address. Start it with https://.")
    return root.rstrip("/")
