"""The tool as the model sees it, and one spelling for each call."""

import re
from typing import Any

from openclaw import OpenClawError, Tool

Json = dict[str, Any]
TEXT, FLAG, NUMBER = {"type": "string"}, {"type": "boolean"}, {"type": "number"}
COUNT, TEXTS = {"type": "integer", "minimum": 0}, {"type": "array", "items": TEXT}
MILLISECONDS, PIXELS = COUNT | {"maximum": 120_000}, COUNT | {"minimum": 1, "maximum": 8000}
ELEMENT = "ref or selector"
# Each with the arguments that it needs.
ACTIONS = {
    "status": (), "start": (), "stop": (), "tabs": (), "open": ("targetUrl",),
    "focus": ("targetId",), "close": (), "navigate": ("targetUrl",), "snapshot": (), "text": (),
    "screenshot": (), "pdf": (), "console": (), "errors": (), "requests": (), "upload": ("paths",),
    "download": (ELEMENT,), "waitfordownload": (), "dialog": ("accept",), "act": ("kind",),
}  # fmt: skip
KINDS = {
    "click": (ELEMENT,), "clickCoords": ("x", "y"), "type": (ELEMENT, "text"), "press": ("key",),
    "hover": (ELEMENT,), "scrollIntoView": (ELEMENT,), "drag": ("startRef", "endRef"),
    "select": (ELEMENT, "values"), "fill": ("fields",), "resize": ("width", "height"),
    "wait": ("timeMs or text or textGone or selector or url or loadState or fn",),
    "evaluate": ("fn",), "batch": ("actions",),
}  # fmt: skip
FIELD = {
    "type": "object",
    "required": ["ref", "value"],
    "properties": {"ref": TEXT, "value": TEXT | {"description": "For a box: true or false"}},
}
STEP = {
    "kind": {"enum": [*KINDS]},
    **dict.fromkeys(("ref", "selector", "text", "key", "startRef", "endRef"), TEXT),
    **dict.fromkeys(("submit", "slowly", "doubleClick"), FLAG),
    "button": {"enum": ["left", "right", "middle"]},
    "modifiers": {"type": "array", "items": {"enum": ["Alt", "Control", "Meta", "Shift"]}},
    "values": TEXTS | {"description": "select: options"},
    "fields": {"type": "array", "items": FIELD},
    **dict.fromkeys(("x", "y"), NUMBER),
    **dict.fromkeys(("width", "height"), PIXELS),
    **dict.fromkeys(("timeMs", "delayMs"), MILLISECONDS),
    "textGone": TEXT,
    "url": TEXT | {"description": "wait: a glob"},
    "loadState": {"enum": ["load", "domcontentloaded", "networkidle"]},
    "fn": TEXT | {"description": "JavaScript, if the owner allows it"},
}
PARAMETERS = {
    "action": {"enum": [*ACTIONS]},
    "targetUrl": TEXT,
    "targetId": TEXT | {"description": "A tab or its label; default the last one used"},
    "label": TEXT,
    **STEP,
    "actions": {"type": "array", "maxItems": 20, "items": {"type": "object"}},
    "query": TEXT | {"description": "snapshot: only lines with these words"},
    **dict.fromkeys(("interactive", "fullPage", "clear", "accept"), FLAG),
    **dict.fromkeys(("depth", "maxChars", "offset", "limit"), COUNT),
    "type": {"enum": ["png", "jpeg"]},
    "paths": TEXTS | {"minItems": 1, "description": "upload: files"},
    "path": TEXT | {"description": "A name for the saved file"},
    **dict.fromkeys(("level", "filter", "promptText"), TEXT),
    "timeoutMs": MILLISECONDS,
}
SPELLINGS = {"inputRef": "ref", "element": "selector"}
HINTS = ("snapshotFormat", "refs", "compact", "urls", "dialogId")
"""The original's, which change nothing here."""
ONLY = {"target": "host", "profile": "openclaw"}
MAY_BE_EMPTY = ("text", "promptText", "values")
ZERO_MEANS_USUAL = ("timeoutMs", "limit", "maxChars", "width", "height")
HAS_SCHEME = re.compile(r"[a-z][a-z\d+.-]*:(?!\d+([/?#]|$))", re.I)


def steps(call: Json) -> list[Json]:
    """What an `act` does."""
    if call["action"] != "act":
        return []
    return list(call["actions"]) if call["kind"] == "batch" else [call]


def with_scheme(url: str) -> str:
    return url if HAS_SCHEME.match(url) else f"https://{url.lstrip('/')}"


def _respelt(arguments: Json) -> Json:
    if isinstance(request := arguments.pop("request", None), dict):
        arguments = _tidy(arguments) | _tidy(request)
    call = {key: value for key, value in _tidy(arguments).items() if key not in HINTS}
    for key, only in ONLY.items():
        if call.pop(key, only) != only:
            raise OpenClawError(f'There is one browser, whose {key} is "{only}". Leave {key} out.')
    if call.pop("mode", None) == "efficient":
        call["interactive"] = True
    if str(call.get("action")) in KINDS:
        call |= {"action": "act", "kind": call["action"]}
    if call.get("action") == "act" and call.get("kind") == "close":
        call["action"] = call.pop("kind")
    goes = call.get("action") in ("open", "navigate")
    if goes and isinstance(url := call.get("targetUrl", call.pop("url", None)), str):
        call["targetUrl"] = with_scheme(url.strip())
    _require(call, "action", ACTIONS)
    if call.get("action") == "act":
        _require(call, "kind", KINDS)
    if isinstance(call.get("actions"), list):
        call["actions"] = [_step(step) for step in call["actions"]]
    return call


def _tidy(arguments: Json) -> Json:
    """Some models fill in every parameter, with nothing."""
    tidy = {
        SPELLINGS.get(key, key): value
        for key, value in arguments.items()
        if value is not None
        and (value not in ("", []) or key in MAY_BE_EMPTY)
        and (value != 0 or key not in ZERO_MEANS_USUAL)
    }
    for field in tidy["fields"] if isinstance(tidy.get("fields"), list) else ():
        if isinstance(field, dict) and isinstance(field.get("value"), int | float):
            field["value"] = str(field["value"]).lower()
    return tidy


def _require(call: Json, key: str, needs: dict[str, Any]) -> None:
    for choices in needs.get(str(call.get(key)), ()):
        if not call.keys() & choices.split(" or "):
            raise OpenClawError(f"The {key} {call[key]} needs {choices}. Send it again with that.")


def _step(step: Any) -> Json:
    from jsonschema import Draft202012Validator

    single = {"kind": {"enum": [kind for kind in KINDS if kind != "batch"]}}
    schema = {"type": "object", "required": ["kind"], "additionalProperties": False}
    tidy: Json = _tidy(step) if isinstance(step, dict) else step
    for fault in Draft202012Validator(schema | {"properties": STEP | single}).iter_errors(tidy):
        raise OpenClawError(f"Bad step in actions: {fault.message[-200:]}. Correct it.")
    _require(tidy, "kind", KINDS)
    return tidy


BROWSER = Tool(
    name="browser",
    description="Use a web browser. For pages that need JavaScript, a login or a form. "
    "open or navigate gives a snapshot with refs, such as e12; act then takes a kind and a ref. "
    "After the page changes, take a new snapshot.",
    group="ui",
    rare=True,
    prepare=_respelt,
    parameters={
        "type": "object",
        "required": ["action"],
        "additionalProperties": False,
        "properties": PARAMETERS,
    },
)
