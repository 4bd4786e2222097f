"""Calls to the Web API, and what its refusals mean. Most of those come with status 200."""

import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Any, Literal, Self

from openclaw import ConfigError, DeliveryError
from openclaw.kit import http
from openclaw.services import Account

if TYPE_CHECKING:
    from httpx import AsyncClient, Response

Json = dict[str, Any]
API_ROOT = "plugins.entries.slack.config.apiRoot"
TOKENS = {
    "botToken": "Copy the Bot User OAuth Token (xoxb-...) from the app's OAuth & Permissions page.",
    "appToken": "Make an app-level token (xapp-...) with the scope connections:write on the app's "
    "Basic Information page.",
}
WRONG_TOKEN = (
    "account_inactive", "invalid_auth", "not_allowed_token_type", "not_authed", "token_expired",
    "token_revoked",
)  # fmt: skip
KINDS: dict[str, Literal["retry", "unknown", "markup"]] = {
    **dict.fromkeys(("ratelimited", "rate_limited", "service_unavailable"), "retry"),
    **dict.fromkeys(("fatal_error", "internal_error", "request_timeout"), "unknown"),
    **dict.fromkeys(("invalid_blocks", "invalid_blocks_format"), "markup"),
}
ADD_SCOPES = (
    "Add {} to the Bot Token Scopes on the app's OAuth & Permissions page, and reinstall it."
)
INVITE = "Type /invite and the bot's name in that channel."
REMEDIES = {
    "channel_not_found": f"Check the id. If the channel is private: {INVITE}",
    "not_in_channel": INVITE,
    "invalid_name": "Give the emoji by its name in Slack, such as white_check_mark.",
    "messages_tab_disabled": "Switch on the Messages Tab on the app's App Home page.",
    "missing_scope": ADD_SCOPES,
}


class Refusal(DeliveryError):
    """Slack said no. `code` is its own word for the reason."""

    def __init__(self, method: str, answer: Json) -> None:
        self.code = str(answer.get("error"))
        remedy = REMEDIES.get(self.code, "").format(answer.get("needed"))
        super().__init__(
            f"Slack refused {method}: {self.code}. {remedy}".strip(),
            kind=KINDS.get(self.code, "rejected"),
        )


class Api:
    def __init__(self, account: Account, client: "AsyncClient") -> None:
        self.account, self.client = account, client
        self.root: str = account.host.config.settings("slack")["apiRoot"].rstrip("/")
        self.scopes: set[str] | None = None
        """The bot token's, once Slack has named them."""
        self._tokens: dict[str, str] = {}

    @classmethod
    @asynccontextmanager
    async def open(cls, account: Account) -> AsyncIterator[Self]:
        async with http.client(proxy=await account.secret("proxy")) as client:
            yield cls(account, client)

    async def authorization(self, key: str = "botToken") -> dict[str, str]:
        if key not in self._tokens:
            token = await self.account.credential(key, TOKENS[key])
            if not (token.isascii() and token.isprintable()):
                raise ConfigError(f"{self.account.path(key)} holds no token. {TOKENS[key]}")
            self._tokens[key] = token
        return {"Authorization": f"Bearer {self._tokens[key]}"}

    async def call(self, method: str, /, *, key: str = "botToken", **arguments: Any) -> Json:
        """As a form, which every method takes. Arguments that are None are left out."""
        form = {
            name: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            for name, value in arguments.items()
            if value is not None
        }
        headers = await self.authorization(key)
        with http.transport_errors("Slack"):
            response = await self.client.post(f"{self.root}/{method}", data=form, headers=headers)
        answer = _read(response)
        if key == "botToken" and (scopes := response.headers.get("x-oauth-scopes")):
            self.scopes = {scope.strip() for scope in scopes.split(",")}
        if answer["ok"]:
            return answer
        refusal = Refusal(method, answer)
        if refusal.code in WRONG_TOKEN or (key == "appToken" and refusal.kind == "rejected"):
            raise ConfigError(
                f"Slack refused {self.account.path(key)} ({refusal.code}). {TOKENS[key]}"
            )
        raise refusal

    async def find(self, method: str, /, **arguments: Any) -> Json:
        """Empty if it is gone, or hidden from the bot."""
        try:
            return await self.call(method, **arguments)
        except Refusal as refusal:
            if refusal.kind != "rejected":
                raise
            return {}


def _read(response: "Response") -> Json:
    answer = http.object_in(response) or {}
    if "ok" not in answer or response.is_server_error or response.status_code == 429:
        raise http.foreign_error("Slack", response, API_ROOT)
    return answer
