"""`session.sendPolicy`: sessions whose answers are kept but not sent."""

from typing import Any

from openclaw import Message, Route


def applied(policy: dict[str, Any], message: Message, route: Route) -> Route:
    actions = {
        r["action"] for r in policy.get("rules", ()) if _matches(r.get("match", {}), message, route)
    }
    if "deny" not in (actions or {policy.get("default")}):
        return route
    options = message.options.model_copy(update={"deliver": False})
    return route.model_copy(update={"message": message.model_copy(update={"options": options})})


def _matches(match: dict[str, str], message: Message, route: Route) -> bool:
    chat, key = message.chat, route.session_key.lower()
    prefix = match.get("keyPrefix", "").lower()
    return (
        match.get("channel", chat.channel).lower() == chat.channel
        and match.get("chatType", chat.kind).replace("dm", "direct") == chat.kind
        and (key.startswith(prefix) or key.split(":", 2)[-1].startswith(prefix))
        and key.startswith(match.get("rawKeyPrefix", "").lower())
    )
