"""Turns older and other spellings of arguments into the one that guards and tools see."""

import json
from contextlib import suppress
from typing import Any

Json = dict[str, Any]
_PATH = {"file_path": "path", "filePath": "path"}
_EDIT = {
    "old_string": "oldText", "old_text": "oldText", "oldString": "oldText",
    "new_string": "newText", "new_text": "newText", "newString": "newText",
    "replace_all": "replaceAll",
}  # fmt: skip


def with_path(arguments: Json) -> Json:
    return _renamed(arguments, _PATH)


def with_folder(arguments: Json) -> Json:
    """For tools whose path may be left out."""
    arguments = with_path(arguments)
    return arguments | {"path": arguments.get("path") or "."}


def with_input(arguments: Json) -> Json:
    return _renamed(arguments, {"patch": "input"})


def with_edits(arguments: Json) -> Json:
    arguments = _renamed(arguments, _PATH | _EDIT)
    edits = arguments.get("edits", [])
    if isinstance(edits, str):
        with suppress(ValueError):
            edits = json.loads(edits, strict=False)
    edits = [edits] if isinstance(edits, dict) else edits
    if not isinstance(edits, list):
        return arguments
    edits = [_renamed(edit, _EDIT) if isinstance(edit, dict) else edit for edit in edits]
    single = {key: arguments.pop(key) for key in arguments.keys() & _EDIT.values()}
    if single not in edits and (any(single.values()) or (single and not edits)):
        edits.append(single)
    return arguments | {"edits": edits}


def _renamed(arguments: Json, names: dict[str, str]) -> Json:
    """Two spellings that disagree are both kept, so that validation refuses the call."""
    renamed = {key: value for key, value in arguments.items() if value is not None}
    for old, new in names.items():
        if old in renamed and renamed.setdefault(new, renamed[old]) == renamed[old]:
            del renamed[old]
    return renamed
