"""Meta's Graph API, for one phone number."""

import hmac
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from typing import TYPE_CHECKING, Any, Self

import trio

from openclaw import ConfigError, OpenClawError
from openclaw.kit import http
from openclaw.services import Account

from . import errors
from .errors import NAME, Json

if TYPE_CHECKING:
    import httpx

MEDIA_HOSTS = (".fbsbx.com", ".facebook.com", ".whatsapp.net")


class Graph:
    def __init__(
        self, account: Account, session: "httpx.AsyncClient", number: str, proof: Json
    ) -> None:
        self.account, self.number = account, number
        self._session, self._proof = session, proof
        self._root = account.setting("apiRoot").rstrip("/")
        self._expiry: ConfigError | None = None
        self._expired = trio.Event()

    @classmethod
    @asynccontextmanager
    async def open(cls, account: Account) -> AsyncIterator[Self]:
        number = str(account.setting("phoneNumberId") or "").strip()
        if not (number.isascii() and number.isdecimal()):
            raise ConfigError(
                f"{account.path('phoneNumberId')} is not all digits. {errors.FIND_ID}"
            )
        token = await account.credential("accessToken", errors.MAKE_TOKEN)
        # Meta checks the proof, so a wrong secret shows here and not only as refused pushes.
        secret = await account.secret("appSecret")
        proof = {"appsecret_proof": signature(secret, token.encode())} if secret else {}
        async with http.client(
            proxy=await account.secret("proxy"),
            timeout=60,
            headers={"Authorization": f"Bearer {token}".encode()},
        ) as session:
            yield cls(account, session, number, proof)

    async def call(self, method: str, path: str, params: Json | None = None, **body: Any) -> Json:
        with http.transport_errors(NAME):
            response = await self._session.request(
                method, f"{self._root}/{path}", params=self._proof | (params or {}), **body
            )
        match answer := http.object_in(response):
            case {"error": {"code": int()} as error} if response.status_code < 500:
                raise self._refusal(error)
            case dict() if response.is_success:
                return answer
        raise http.foreign_error(NAME, response, self.account.path("apiRoot"))

    async def post_message(self, body: Json) -> Json:
        body = {"messaging_product": "whatsapp"} | body
        return await self.call("POST", f"{self.number}/messages", json=body)

    async def download(self, media_id: str) -> AsyncIterator[bytes]:
        """The address lasts five minutes, and takes the token too."""
        found = await self.call("GET", media_id, {"phone_number_id": self.number})
        url, root = (
            self._session.build_request("GET", at).url for at in (found["url"], self._root)
        )
        is_metas = url.scheme == "https" and url.host.endswith(MEDIA_HOSTS)
        if not (is_metas or (url.scheme, url.netloc) == (root.scheme, root.netloc)):
            raise OpenClawError(f"it is kept at {url.host}, and the token goes only to Meta")
        async with aclosing(http.download(NAME, self._session, str(url))) as chunks:
            async for chunk in chunks:
                yield chunk

    async def expiry(self) -> ConfigError:
        """Waits until Meta refuses the token, which a webhook alone would never notice."""
        await self._expired.wait()
        assert self._expiry
        return self._expiry

    def _refusal(self, error: Json) -> OpenClawError:
        refusal = errors.mistake(self.account, error) or errors.refusal(error)
        if isinstance(refusal, ConfigError) and error["code"] in errors.BAD_TOKEN:
            self._expiry = refusal
            self._expired.set()
        return refusal


def signature(secret: str, data: bytes) -> str:
    return hmac.new(secret.encode(), data, "sha256").hexdigest()
