"""Who can write to the bot, and who counts as its owner."""

from collections.abc import Iterator
from typing import Any

from openclaw import Config, Host
from openclaw.kit.chats import accounts, single_senders
from openclaw.services import Risk

from .settings import setting


async def risks(host: Host) -> list[Risk]:
    found = [
        risk for channel, account in _enabled(host.config) for risk in _of(host, channel, account)
    ]
    found += _open_groups(host, ("channels",), host.config.get("channels", {}))
    return [*{risk.message: risk for risk in found}.values()]


def may_have_guests(config: Config) -> bool:
    """By the settings alone: with pairing, anyone may have been let in."""
    for _, account in _enabled(config):
        allowed, policy = account.get("allowFrom", ()), account.get("groupPolicy")
        listed = any(map(account.get, ("groups", "guilds", "channels", "rooms", "groupAllowFrom")))
        groups = policy == "open" or (listed and policy != "disabled")
        one_sender = len(allowed) == len(single_senders(allowed)) <= 1
        if groups or not one_sender or account.get("dmPolicy", "pairing") == "pairing":
            return True
    return False


def _enabled(config: Config) -> list[tuple[str, dict[str, Any]]]:
    return [(name, account) for name, account in accounts(config) if account.get("enabled", True)]


def _of(host: Host, channel: str, account: dict[str, Any]) -> Iterator[Risk]:
    allowed = [str(entry).strip() for entry in account.get("allowFrom", ())]
    closed = account.get("dmPolicy") == "disabled" or account.get("dm", {}).get("enabled") is False
    if not closed and any(entry.rpartition(":")[2] == "*" for entry in allowed):
        yield Risk(
            id="access.open-dms",
            severity="warn",
            message=f"Anyone on {channel} can write to the bot, as a guest.",
            remedy=f'Take "*" out of the allowFrom of {channel}, and set dmPolicy to "pairing".',
        )
    if len(owners := single_senders(allowed)) > 1 and not host.config.get(
        "commands.ownerAllowFrom"
    ):
        yield Risk(
            id="access.owners",
            severity="critical",
            message=f"All {len(owners)} senders in the allowFrom of {channel} count as the owner, "
            "and can run commands on this computer.",
            remedy=f"Run: openclaw config set commands.ownerAllowFrom '[\"{channel}:ID\"]'",
        )


def _open_groups(host: Host, at: tuple[str, ...], section: Any) -> Iterator[Risk]:
    if not isinstance(section, dict) or section.get("enabled") is False:
        return
    if section.get("groupPolicy") == "open":
        yield Risk(
            id="access.open-groups",
            severity="warn",
            message=f'{".".join(at)}.groupPolicy is "open": any member of a group can use the bot.',
            remedy='Set it to "allowlist", and list the groups under `groups`.',
            fix=setting(host, (*at, "groupPolicy"), "allowlist"),
        )
    for key, child in section.items():
        yield from _open_groups(host, (*at, key), child)
