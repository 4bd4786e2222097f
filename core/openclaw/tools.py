"""`@tool`: a typed function with a docstring becomes a tool."""

import inspect
import json
import typing
from collections.abc import Callable
from functools import lru_cache
from types import MethodType
from typing import Annotated, Any, TypeVar, Unpack, overload

from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model
from pydantic_core import to_jsonable_python

from openclaw.errors import OpenClawError
from openclaw.hookspecs import hookimpl
from openclaw.results import faults
from openclaw.threads import call_anywhere
from openclaw.values import Context, Json, Tool, ToolCall, ToolResult, Turn

F = TypeVar("F", bound=Callable[..., Any])
MARK = "_openclaw_tool"
SUPPLIED = ("turn", "call", "host")


class ToolOptions(typing.TypedDict, total=False):
    name: str
    group: str
    aliases: tuple[str, ...]
    repeatable: bool
    guest_safe: bool
    confined: bool
    rare: bool
    timeout: float
    prepare: Callable[[Json], Json]


@overload
def tool(function: F, /) -> F: ...
@overload
def tool(**options: Unpack[ToolOptions]) -> Callable[[F], F]: ...
def tool(function: Any = None, /, **options: Any) -> Any:
    """Offer a function, or a method of the plugin's `Plugin` class, to the model.

    The docstring describes the tool and `Annotated[str, "..."]` a parameter. Parameters named
    `turn`, `call` and `host` are supplied. It returns text, a `ToolResult`, or anything that JSON
    can hold; an `OpenClawError` becomes an error result. The options are fields of `Tool`.
    """

    def mark(function: F) -> F:
        setattr(function, MARK, options)
        return function

    return mark if function is None else mark(function)


class FunctionTools:
    """Serves one plugin's `@tool` functions through the ordinary hooks."""

    def __init__(self, functions: list[Callable[..., Any]]) -> None:
        self._runs: dict[str, tuple[Callable[..., Any], type[BaseModel]]] = {}
        tools = []
        for function in functions:
            if not (description := inspect.getdoc(function)):
                raise OpenClawError(f"tool {function.__name__} needs a docstring")
            arguments, schema = _arguments(
                getattr(function, "__func__", function), inspect.ismethod(function)
            )
            options = {"name": function.__name__, "description": " ".join(description.split())}
            options |= getattr(function, MARK)
            tools.append(Tool.model_validate(options | {"parameters": _plain(schema, schema)}))
            self._runs[tools[-1].name] = function, arguments
        self.context = Context(tools=tuple(tools))

    @hookimpl
    async def build_context(self) -> Context:
        return self.context

    @hookimpl
    async def run_tool(self, turn: Turn, call: ToolCall, host: object) -> ToolResult | None:
        if call.name not in self._runs:
            return None
        function, model = self._runs[call.name]
        try:
            arguments = dict(model.model_validate(call.arguments))
        except ValidationError as error:
            raise OpenClawError(f"Bad arguments for {call.name}: {faults(error)}") from error
        arguments = {name.removeprefix("p_"): value for name, value in arguments.items()}
        supplied = zip(SUPPLIED, (turn, call, host), strict=True)
        arguments |= {k: v for k, v in supplied if k in inspect.signature(function).parameters}
        result = await call_anywhere(function, arguments)
        if isinstance(result, ToolResult):
            return result
        if result is None or isinstance(result, str):
            return ToolResult(text="Done." if result is None else result)
        return ToolResult(text=json.dumps(to_jsonable_python(result), ensure_ascii=False))


@lru_cache(1024)  # making a model takes milliseconds, and a reload opens a host again
def _arguments(function: Callable[..., Any], is_method: bool) -> tuple[type[BaseModel], Json]:
    model = _arguments_model(MethodType(function, object()) if is_method else function)
    return model, model.model_json_schema()


def _arguments_model(function: Callable[..., Any]) -> type[BaseModel]:
    fields: Json = {}
    for name, parameter in inspect.signature(function).parameters.items():
        if name in SUPPLIED:
            continue
        if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
            raise OpenClawError(f"tool {function.__name__} must take each argument by its name")
        hint = parameter.annotation
        if hint is parameter.empty:
            raise OpenClawError(f"parameter {name} of tool {function.__name__} needs a type")
        if isinstance(hint, str):
            hint = eval(hint, inspect.unwrap(function).__globals__)
        kind, *extras = typing.get_args(hint) if typing.get_origin(hint) is Annotated else [hint]
        extras = [Field(description=e) if isinstance(e, str) else e for e in extras]
        default = ... if parameter.default is parameter.empty else parameter.default
        # The prefix lets a parameter be called `json` or `schema`, as pydantic's own methods are.
        fields[f"p_{name}"] = Annotated[kind, Field(alias=name), *extras], default
    return create_model(function.__name__, __config__=ConfigDict(extra="forbid"), **fields)


def _plain(schema: Any, root: Json, depth: int = 0) -> Any:
    """Without titles, references and nulls: they cost tokens, and some providers refuse them."""
    if isinstance(schema, list):
        return [_plain(item, root, depth) for item in schema]
    if not isinstance(schema, dict):
        return schema
    schema = dict(schema)
    if len(options := [o for o in schema.get("anyOf", []) if o != {"type": "null"}]) == 1:
        del schema["anyOf"]
        schema = options[0] | schema
    if reference := schema.pop("$ref", None):
        depth += 1  # a recursive type stops somewhere
        schema = (root["$defs"][reference.rpartition("/")[2]] if depth < 5 else {}) | schema
    plain = {}
    for key, value in schema.items():
        if key == "properties":
            plain[key] = {name: _plain(item, root, depth) for name, item in value.items()}
        elif key == "default":
            plain |= {} if value is None else {key: value}
        elif key not in ("title", "$defs"):
            plain[key] = _plain(value, root, depth)
    return plain
