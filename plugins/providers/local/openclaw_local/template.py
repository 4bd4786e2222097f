"""Chooses the chat template that a model is served with."""

import re
from pathlib import Path

from .gguf_header import Header

_CHATML = (
    "{% for turn in messages %}<|im_start|>{{ turn.role }}\n{{ turn.content }}<|im_end|>\n"
    "{% endfor %}{% if add_generation_prompt %}{{ '<|im_start|>assistant\\n' }}{% endif %}"
)


def own_tool_template(header: Header) -> str | None:
    """The model's own template, if it lays out tool calls."""
    templates = (header.tool_template, header.chat_template)
    return next((own for own in templates if re.search(r"\btool_calls\b", own)), None)


def template_for(header: Header) -> str:
    if own := own_tool_template(header):
        return own
    retelling = Path(__file__).with_name("tools.jinja").read_text("utf-8")
    return retelling + (header.chat_template or _CHATML)
