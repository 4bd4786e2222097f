"""An account's keys."""

import re
from typing import Any

import trio

from openclaw import ConfigError
from openclaw.files import decode_text
from openclaw.services import Account


def setting(account: Account, key: str) -> Any:
    """The account's value, else the default in the manifest."""
    value = account.settings.get(key)
    return account.host.config.get(("channels", "telegram", key)) if value is None else value


def path_of(account: Account, key: str) -> str:
    """Where a person writes that key."""
    own = account.id != "default" or account.host.config.get("channels.telegram.accounts.default")
    return f"channels.telegram.accounts.{account.id}.{key}" if own else f"channels.telegram.{key}"


def token_path(account: Account) -> str:
    return path_of(account, "tokenFile" if account.settings.get("tokenFile") else "botToken")


async def read_token(account: Account) -> str:
    if name := account.settings.get("tokenFile"):
        file = account.host.config.resolve_path(name)
        try:
            token, _ = decode_text(await trio.Path(file).read_bytes())
        except OSError as error:
            raise ConfigError(
                f"{file} cannot be read: {error.strerror}. Correct {token_path(account)}."
            ) from None
    else:
        token = await account.secret("botToken") or ""
    token = token.lstrip("\ufeff").strip()
    if not re.fullmatch(r"[\w:-]+", token, re.ASCII):
        raise ConfigError(
            f"{token_path(account)} holds no bot token. "
            "Get one from @BotFather; it looks like 123456:ABC-def."
        )
    await account.host.config.secret(token)  # keeps it out of logs from here on
    return token
