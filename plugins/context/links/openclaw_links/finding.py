"""The links in a message, as people write them."""

import re

_CODE = re.compile(r"```.*?```|`[^`\n]+`", re.DOTALL)
# Chinese and Japanese put no space between a link and the punctuation after it.
_LINK = re.compile(r"https?://[^\s<>\"`“”‘’«»…\u3000-\u303f\uff00-\uff65]{1,2000}", re.IGNORECASE)
_OPENERS = {")": "(", "]": "[", "}": "{"}


def links_in(text: str) -> list[str]:
    """Each once, in order. One in code is being talked about, and is left alone."""
    words = _CODE.sub(" ", text).replace("](", "] (")
    found = (_without_punctuation(link) for link in _LINK.findall(words))
    return list(dict.fromkeys(link for link in found if link.partition("://")[2]))


def _without_punctuation(link: str) -> str:
    while True:
        last = link[-1]
        unpaired = last in _OPENERS and link.count(last) > link.count(_OPENERS[last])
        if not (unpaired or last in ".,;:!?'*~"):
            return link
        link = link[:-1]
