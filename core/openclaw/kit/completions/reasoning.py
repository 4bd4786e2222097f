"""Reasoning as servers stream it, and as they want it back.

A `Thinking` block's signature is the provider's own, or says how to hand the block back: `ECHO`
for plain text that came as `reasoning_content`, and a JSON list for `reasoning_details`.
"""

import json

from openclaw.values import Entry, Json, Thinking

ECHO = "reasoning_content"
_TEXT_FIELDS = (ECHO, "reasoning", "reasoning_text")


class Reasoning:
    """Collects one response's reasoning."""

    def __init__(self) -> None:
        self.text = ""
        self._signature: str | None = None
        self._signed: list[Thinking] = []
        self._unsigned = ""
        self._details: list[Json] = []

    def read(self, delta: Json) -> str:
        """Note the signatures in a delta, and return its new text for the caller to add."""
        for block in delta.get("thinking_blocks") or ():
            self._read_block(block)
        for detail in delta.get("reasoning_details") or ():
            self._read_detail(detail)
        field = next((f for f in _TEXT_FIELDS if isinstance(delta.get(f), str) and delta[f]), None)
        if field == ECHO:
            self._signature = ECHO
        return delta[field] if field else ""

    def _read_block(self, block: Json) -> None:
        if block.get("type") == "redacted_thinking":
            self._signed.append(Thinking(signature=block.get("data"), redacted=True))
            return
        text, signature = block.get("thinking") or "", block.get("signature")
        if not (signature and text == self._unsigned):  # the signature may repeat the whole text
            self._unsigned += text
        if signature:
            self._signed.append(Thinking(text=self._unsigned, signature=signature))
            self._unsigned = ""

    def _read_detail(self, detail: Json) -> None:
        last = self._details[-1] if self._details else {}
        same = all(last.get(key) == detail.get(key) for key in ("type", "index"))
        if not (last and same) or "data" in detail:
            self._details.append(dict(detail))
            return
        for key, value in detail.items():
            if value:
                last[key] = (last.get(key) or "") + value if key in ("text", "summary") else value

    def blocks(self) -> list[Thinking]:
        if self._signed:
            return self._signed
        if self._details:
            return [Thinking(text=self.text, signature=json.dumps(self._details))]
        return [Thinking(text=self.text, signature=self._signature)] if self.text else []


def call_signature(call: Json) -> str | None:
    """Gemini signs tool calls."""
    google = (call.get("extra_content") or {}).get("google")
    signature: str | None = (google or call.get("provider_specific_fields") or {}).get(
        "thought_signature"
    )
    return signature


def replay(entry: Entry, message: Json, reader: str) -> None:
    """Add the entry's reasoning to its message, for the model that made it."""
    for block in entry.content:
        if not (isinstance(block, Thinking) and block.signature):
            continue
        if block.signature == ECHO:
            message[ECHO] = block.text
        elif block.signature.startswith("[{"):
            message["reasoning_details"] = json.loads(block.signature)
        elif reader == "litellm":
            message.setdefault("thinking_blocks", []).append(
                {"type": "redacted_thinking", "data": block.signature}
                if block.redacted
                else {"type": "thinking", "thinking": block.text, "signature": block.signature}
            )
    for call, sent in zip(entry.calls, message.get("tool_calls", ()), strict=True):
        signed = {"thought_signature": call.signature}
        if call.signature and reader == "litellm":
            sent["provider_specific_fields"] = signed
        elif call.signature:
            sent["extra_content"] = {"google": signed}
