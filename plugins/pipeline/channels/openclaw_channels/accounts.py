"""Which accounts the configuration asks for."""

from typing import Any

from openclaw import Config
from openclaw.kit.chats import account_id
from openclaw.services import Channel

DEFAULT = "default"


def installed_channels(config: Config) -> list[str]:
    return sorted(found.id for found in config.plugins if found.manifest.get("kind") == "channel")


def place_of(config: Config, channel: str, account: str | None) -> tuple[str, ...]:
    """Where the account is written, or else where it belongs."""
    name = account_id(account or DEFAULT)
    written = {account_id(key): key for key in config.get(("channels", channel, "accounts"), ())}
    if name == DEFAULT and name not in written:
        return "channels", channel
    return "channels", channel, "accounts", written.get(name, name)


def _filled_in(settings: dict[str, Any], values: dict[str, str]) -> dict[str, Any]:
    """With each value where nothing is written. Its key may be dotted."""
    for path, value in values.items():
        key, _, below = path.partition(".")
        if below:
            settings = settings | {key: _filled_in(settings.get(key, {}), {below: value})}
        else:
            settings = {key: value} | settings
    return settings


def configured_accounts(config: Config, channel: Channel) -> dict[str, dict[str, Any]]:
    """The settings of each enabled account."""
    from_env = {key: config.env[name] for key, name in channel.env.items() if name in config.env}
    section = config.get(("channels", channel.name))
    if (section is None and not from_env) or (section or {}).get("enabled") is False:
        return {}
    section = section or {}
    own = {account_id(name): keys for name, keys in section.get("accounts", {}).items()}
    if not own or any(key in section or key in from_env for key in channel.credentials):
        own = {DEFAULT: {}} | own
    accounts = {}
    for name, keys in own.items():
        settings = config.for_account(channel.name, name)
        if name != DEFAULT:  # or two accounts would be one bot
            settings = {
                k: v for k, v in settings.items() if k in keys or k not in channel.credentials
            }
        else:
            settings = _filled_in(settings, from_env)
        if settings.get("enabled", True):
            accounts[name] = settings
    return accounts
