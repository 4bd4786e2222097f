"""One message, as a session webhook takes it and as the robot API does."""

from typing import NamedTuple
from urllib.parse import quote

from openclaw import Part
from openclaw.kit.channels import button_data
from openclaw.services import Account, MarkupNode

from .api import Json
from .markup import DingTalkMarkdown, harmless

TITLE_CHARACTERS, BUTTON_BYTES, MOST_BUTTONS = 30, 100, 5
SAY = "dtmd://dingtalkclient/sendMessage?content="


class Outgoing(NamedTuple):
    template: str
    parameters: Json
    for_webhook: Json | None = None
    """None for what only the API can send."""


class Link(NamedTuple):
    """A button: DingTalk has the person who presses it say the words in its URL."""

    label: str
    url: str


def text(words: str) -> Outgoing:
    body = {"content": harmless(words)}
    return Outgoing("sampleText", body, {"msgtype": "text", "text": body})


async def of_words(account: Account, part: Part) -> Outgoing:
    is_unformatted = part.markup == "plain" or account.setting("messageType") == "text"
    if is_unformatted and not part.buttons:
        return text(part.plain or part.text)
    links = await links_for(account, part)
    buttons = links[:MOST_BUTTONS]
    title = " ".join((part.plain or part.text).split())[:TITLE_CHARACTERS] or "…"
    body = {"title": harmless(title), "text": markdown(part, links[MOST_BUTTONS:]) or "…"}
    if not buttons:
        return Outgoing("sampleMarkdown", body, {"msgtype": "markdown", "markdown": body})
    keys = [{"title": label, "actionURL": url} for label, url in buttons]
    card = {"msgtype": "actionCard", "actionCard": body | {"btnOrientation": "0", "btns": keys}}
    if len(buttons) == 1:
        single = {"singleTitle": buttons[0].label, "singleURL": buttons[0].url}
        return Outgoing("sampleActionCard", body | single, card)
    for number, (label, url) in enumerate(buttons, 1):
        body |= {f"actionTitle{number}": label, f"actionURL{number}": url}
    return Outgoing(f"sampleActionCard{len(buttons)}", body, card)


async def links_for(account: Account, part: Part) -> list[Link]:
    said = [await button_data(account, button.text, BUTTON_BYTES) for button in part.buttons]
    return [Link(b.label, SAY + quote(s, safe="")) for b, s in zip(part.buttons, said, strict=True)]


def markdown(part: Part, links: list[Link]) -> str:
    """The text, and under it the buttons that have no other place."""
    dialect = DingTalkMarkdown()
    words = part.text
    if part.markup == "plain":
        words = dialect.write(MarkupNode("message", children=(MarkupNode("text", words),)))
    lines = [f"[{dialect.escape(harmless(label), ('link',))}]({url})" for label, url in links]
    return "\n\n".join([harmless(words), *lines]).strip()
