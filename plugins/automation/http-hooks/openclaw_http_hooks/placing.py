"""Which agent, session and chat an action may have."""

from contextlib import suppress

from openclaw import Chat, Config, Host, OpenClawError
from openclaw.kit.chats import account_id, is_configured
from openclaw.services import Channels

from .actions import Action
from .refusal import Refusal

RECIPIENTS = "plugins.entries.http-hooks.config.recipients"


def agent_for(config: Config, action: Action) -> str:
    named, allowed = action.fields.agent_id, config.get("hooks.allowedAgentIds")
    if not (agent := account_id(named) if named else config.default_agent):
        raise Refusal("No agent is the default. Give agentId.")
    if "*" not in allowed and agent not in map(account_id, allowed):
        raise Refusal(f'Agent "{agent}" takes no webhooks. Add it to hooks.allowedAgentIds.')
    if agent not in config.agents:
        raise Refusal(f'There is no agent "{agent}". See: openclaw agents list')
    return agent


def prefixes(config: Config) -> tuple[str, ...]:
    written = config.get("hooks.allowedSessionKeyPrefixes")
    return tuple(prefix.strip().lower() for prefix in written if prefix.strip())


def session_name(config: Config, action: Action, agent: str, *, lasting: bool) -> str:
    """Without its `agent:<id>:`. Empty if nobody has named one."""
    usual = "" if action.is_wake else config.get("hooks.defaultSessionKey", "")
    name = (action.fields.session_key or usual).lower().removeprefix(f"agent:{agent}:")
    if action.own_session and not config.get("hooks.allowRequestSessionKey"):
        raise Refusal(
            "A request may not choose its session. Leave out sessionKey, or set "
            "hooks.allowRequestSessionKey and hooks.allowedSessionKeyPrefixes."
        )
    if name.startswith("agent:"):
        raise Refusal(f'That session is not one of agent "{agent}". Give its agentId.')
    if lasting and not name:
        raise Refusal("A persistent session needs a name. Give sessionKey.")
    if not (allowed := prefixes(config)):
        if lasting and action.own_session:
            raise Refusal(
                "A request may not join just any session. "
                'Set hooks.allowedSessionKeyPrefixes, such as ["hook:"].'
            )
    elif name and not any(key.startswith(allowed) for key in (name, f"agent:{agent}:{name}")):
        raise Refusal("That sessionKey begins with none of hooks.allowedSessionKeyPrefixes.")
    return name


def recipient_for(host: Host, action: Action, owners: list[Chat]) -> Chat | None:
    """None leaves the answer to the heartbeat, if it is to be delivered at all."""
    fields = action.fields
    if not (fields.deliver and fields.channel):
        return None
    channel = None if fields.channel == "last" else fields.channel.lower()
    if not fields.to:
        return next((chat for chat in owners if channel in (None, chat.channel)), None)
    try:
        account = account_id(fields.account_id) if fields.account_id else None
        chat = host.service(Channels).address(channel, fields.to, account=account)
    except OpenClawError as error:
        raise Refusal(str(error)) from None
    known = is_configured(host.config, chat) or any(chat.key == own.key for own in owners)
    if action.own_recipient and not (known or _is_granted(host, chat)):
        raise Refusal(f"The config does not name that chat. Add it to {RECIPIENTS}, as channel:id.")
    return chat


def _is_granted(host: Host, chat: Chat) -> bool:
    for entry in host.config.get(RECIPIENTS):
        channel, _, target = entry.partition(":")
        if entry == "*" or (channel == chat.channel and target == "*"):
            return True
        with suppress(OpenClawError):  # another channel's entry
            if (
                host.service(Channels).address(channel, target, account=chat.account).key
                == chat.key
            ):
                return True
    return False
