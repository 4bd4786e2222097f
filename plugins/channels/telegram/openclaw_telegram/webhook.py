"""Updates that Telegram pushes. An update is confirmed by a 200."""

import hmac
import logging
import re
from typing import TYPE_CHECKING

import trio

from openclaw import ConfigError, OpenClawError
from openclaw.errors import describe
from openclaw.services import Account, Channels, Gateway, HttpRoute

from .api import BotApi, Refusal
from .inbound import UPDATE_KINDS, Inbound
from .settings import path_of, setting

if TYPE_CHECKING:
    from starlette.requests import Request
    from starlette.responses import Response

log = logging.getLogger("openclaw.telegram")
SECRET_HEADER = "X-Telegram-Bot-Api-Secret-Token"


async def serve(api: BotApi, inbound: Inbound, period: float) -> None:
    account = api.account
    secret = await account.secret("webhookSecret") or ""
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,256}", secret):
        raise ConfigError(
            "A Telegram webhook needs a secret of 1 to 256 letters, digits, _ or -. "
            f"Set {path_of(account, 'webhookSecret')}, or remove webhookUrl to poll instead."
        )
    webhook, port = Webhook(api, inbound, secret), account.settings.get("webhookPort")
    route = HttpRoute(
        path="/" + setting(account, "webhookPath").lstrip("/"),
        handle=webhook.handle,
        methods=("POST",),
        public=True,
        address=(setting(account, "webhookHost"), port) if port else None,
    )
    await account.host.started()
    _require_own_url(account)
    async with account.host.service(Gateway).mount(route):
        await webhook.register()
        await webhook.watch(period)


def _require_own_url(account: Account) -> None:
    """An update does not name its bot, so at a shared URL one account would take another's."""
    names = [s.account for s in account.host.service(Channels).status() if s.channel == "telegram"]
    for name in sorted(names, key=lambda name: name != "default"):
        if name == account.id:
            return
        theirs = account.host.config.for_account("telegram", name).get("webhookUrl")
        if theirs == account.settings["webhookUrl"]:
            raise ConfigError(
                f'Telegram account "{name}" has the same webhook. '
                f"Give this one its own {path_of(account, 'webhookUrl')} and webhookPath."
            )


class Webhook:
    def __init__(self, api: BotApi, inbound: Inbound, secret: str) -> None:
        self.api, self.account, self.inbound, self.secret = api, api.account, inbound, secret
        self.url: str = self.account.settings["webhookUrl"]
        self.pushed = False

    async def register(self) -> None:
        hook = {"url": self.url, "secret_token": self.secret, "allowed_updates": UPDATE_KINDS}
        try:
            await self.api.call("setWebhook", hook | {"max_connections": 1})  # one keeps the order
        except Refusal as refusal:
            if refusal.status != 400:
                raise
            failure = OpenClawError if refusal.says("resolve") else ConfigError  # DNS may recover
            raise failure(f"{refusal}. Correct {path_of(self.account, 'webhookUrl')}.") from None

    async def handle(self, request: "Request") -> "Response":
        from starlette.responses import Response

        given = request.headers.get(SECRET_HEADER, "")
        if not hmac.compare_digest(given.encode(), self.secret.encode()):
            return Response(status_code=401)
        try:
            update = await request.json()
        except (ValueError, RecursionError):
            return Response(status_code=400)
        try:
            await self.inbound.take(update)
        except Exception as error:
            cause = self.account.host.config.redact(describe(error))
            log.warning("A Telegram update was not stored, and will come again: %s", cause)
            return Response(status_code=503)
        self.pushed = True
        self.account.alive()
        return Response()

    async def watch(self, period: float) -> None:
        """Silence proves nothing, so ask Telegram whether it is getting through."""
        was_stuck = False
        while True:
            info = await self.api.call("getWebhookInfo")
            if info["url"] != self.url:
                raise OpenClawError(
                    "Another program has changed this Telegram bot's webhook. "
                    "Stop it, or give each program a bot of its own."
                )
            stuck = info["pending_update_count"] > 0 and not self.pushed
            if stuck and was_stuck:
                cause = info.get("last_error_message", "no answer")
                raise OpenClawError(
                    f"Telegram cannot reach the webhook: {cause}. "
                    f"Check that {path_of(self.account, 'webhookUrl')} leads to "
                    f"{setting(self.account, 'webhookPath')} on this gateway."
                )
            if not stuck:
                self.account.alive()
            was_stuck, self.pushed = stuck, False
            await trio.sleep(period)
