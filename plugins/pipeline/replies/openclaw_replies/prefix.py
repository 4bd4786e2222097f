"""`responsePrefix`: what goes before each of an agent's replies."""

import re

from openclaw import Chat, Config, Model

BLOCK_START = re.compile(r"```|~~~|[>|\s]|(?:#{1,6}|[-+*]|\d+[.)])\s")
MAY_START_BLOCK = re.compile(r"[`~#+*\d.)-]*")


def prefix_for(config: Config, chat: Chat, agent: str, model: Model | None) -> str:
    usual = config.get("messages.responsePrefix", "")
    template: str = config.for_account(chat.channel, chat.account).get("responsePrefix", usual)
    name = config.for_agent(agent, "identity.name")
    if template == "auto":
        return f"[{name}]" if name else ""
    values = {"identity.name": name or agent}
    if model:
        level = model.thinking or "off"
        values |= {"model": model.id.rpartition("/")[2], "modelfull": model.ref}
        values |= {"provider": model.provider, "thinkinglevel": level, "think": level}
    return re.sub(r"\{([\w.]+)\}", lambda found: values.get(found[1].lower(), found[0]), template)


def with_prefix(prefix: str, text: str, partial: bool) -> str:
    """A list, heading or code block keeps its own line, or it would stop being one."""
    if not (prefix and text):
        return text
    if partial and MAY_START_BLOCK.fullmatch(text):
        return ""
    if BLOCK_START.match(text):
        return f"{prefix.rstrip()}\n\n{text}"
    return prefix + text if prefix[-1].isspace() else f"{prefix} {text}"
