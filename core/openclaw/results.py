"""Checks what an implementation of a hook has returned."""

import json
from contextlib import suppress
from typing import Any

from pydantic import ValidationError
from pydantic_core import to_json

from openclaw.hookspecs import Spec
from openclaw.values import Ask, Json, Message, ModelResponse, Reply, Route, ToolResult, Value

STORED = (Message, Route, ModelResponse, Ask, ToolResult, Reply)


def checked(spec: Spec, result: Any) -> Any:
    if not spec.returns:
        return None
    several = spec.many and isinstance(result, list | tuple)
    for item in result if several else [result]:
        if not isinstance(item, spec.returns):
            expected = " or ".join(kind.__name__ for kind in spec.returns)
            raise TypeError(f"it returned {type(item).__name__}, not {expected} or None")
        if isinstance(item, STORED):
            _require_storable(item)
    return (tuple(result) or None) if several else (result,) if spec.many else result


def _require_storable(value: Value) -> None:
    """`model_copy` checks nothing, and one job that cannot be read back would jam the queue."""
    plain = value.model_dump(mode="json", warnings=False)
    try:
        type(value).model_validate_json(_strict_json(plain))
    except ValidationError as error:
        raise TypeError(f"its {type(value).__name__} is not valid: {faults(error)}") from error


def _strict_json(plain: Json) -> bytes:
    with suppress(ValueError):  # half an emoji
        if b"NaN" not in (text := to_json(plain)) and b"Infinity" not in text:
            return text
    return json.dumps(plain, ensure_ascii=False, allow_nan=False).encode(errors="replace")


def faults(error: ValidationError) -> str:
    return "; ".join(f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
