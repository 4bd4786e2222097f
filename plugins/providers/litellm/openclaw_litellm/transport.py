"""Turns a request's body into litellm's arguments, and its answers back into chunks."""

import json
import math
import re
from collections.abc import Mapping
from contextlib import suppress
from itertools import takewhile
from typing import Any

from openclaw import Model, ModelError, ModelRequest
from openclaw.kit.completions import Receive, classify

from .process import Worker
from .routes import is_claude

Json = dict[str, Any]
LONGEST_CALL = 7200  # the idle timeout is what ends a silent call
NO_KEY = "none"  # litellm insists on one
_AWS_VARIABLES = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN")
_THINKING_BUDGETS = {"high": 4096, "medium": 2048, "low": 1024}  # as litellm sets them
_WANT_REASONING_BACK = ("deepseek", "minimax", "moonshot", "openai", "xiaomi_mimo", "zai")


async def send(
    worker: Worker,
    route: str,
    env: Mapping[str, str],
    request: ModelRequest,
    body: Json,
    receive: Receive,
) -> bool:
    arguments = body | _connection(route, env, request)
    if "reasoning_effort" in body and request.model.api == "openai-completions":
        arguments["allowed_openai_params"] = ["reasoning_effort"]
    if is_claude(route, request.model) and "reasoning_effort" in body:
        arguments["reasoning_effort"] = _effort_for_claude(body, request.model)
    if route == "ollama_chat" and request.model.context_window:
        arguments.setdefault("num_ctx", request.model.context_window)  # or it cuts in silence
    with worker.call({"arguments": arguments, "facts": _facts(route, request)}) as answers:
        async for kind, content in answers:
            if kind == "error":
                raise _failure(request, content)
            if kind == "end":
                return bool(content)
            await receive(_as_from_the_server(content, route))
    raise worker.crash()


def _effort_for_claude(body: Json, model: Model) -> str | None:
    """Thinking on a budget cannot begin amid tool calls, and must leave room for the answer."""
    effort: str = body["reasoning_effort"]
    if model.compat.get("adaptiveThinking"):
        return effort
    this_turn = takewhile(lambda message: message["role"] != "user", reversed(body["messages"]))
    answers = [message for message in this_turn if message["role"] == "assistant"]
    if answers and "thinking_blocks" not in answers[-1]:
        return None
    room = body.get("max_tokens", math.inf)
    if _THINKING_BUDGETS.get(effort, 0) < room:
        return effort
    return next((lower for lower, budget in _THINKING_BUDGETS.items() if budget < room), None)


def _connection(route: str, env: Mapping[str, str], request: ModelRequest) -> Json:
    model, family = request.model, route.split("/")[0]
    # OpenRouter's own models, such as openrouter/auto, have its name in their ids.
    model_id = f"{route}/{model.id}" if route == "openrouter" and "/" not in model.id else model.id
    arguments: Json = {"model": f"{route}/{model_id}", "max_retries": 0, "timeout": LONGEST_CALL}
    if model.base_url:
        base = model.base_url.rstrip("/").removesuffix("/chat/completions")
        adds_its_version = family in ("anthropic", "ollama_chat")
        arguments["api_base"] = base.removesuffix("/v1") if adds_its_version else base
    if request.api_key:
        arguments["api_key"] = request.api_key.get_secret_value()
    elif family == "bedrock":
        arguments |= {name.lower(): env[name] for name in _AWS_VARIABLES if name in env}
    elif model.base_url and family not in ("ollama_chat", "vertex_ai"):
        arguments["api_key"] = NO_KEY
    if request.headers:
        arguments["extra_headers"] = {k: v.get_secret_value() for k, v in request.headers.items()}
    return arguments


def _facts(route: str, request: ModelRequest) -> Json:
    """For a model that litellm's table lacks: it would not think or stream, or Ollama be asked."""
    model, family = request.model, route.split("/")[0]
    if route not in ("anthropic", "gemini", "ollama_chat", "openai/responses"):
        return {}
    return {
        "key": f"{family}/{model.id}",
        "litellm_provider": family,
        "mode": "chat",
        "supports_function_calling": True,
        "supports_native_streaming": True,
        "supports_reasoning": model.reasoning,
        "supports_vision": model.images,
    }


def _as_from_the_server(chunk: Json, route: str) -> Json:
    if route != "openrouter":  # any other cost is litellm's sum, which ignores configured prices
        chunk.get("usage", {}).pop("cost", None)
    for choice in chunk.get("choices", ()):
        delta = choice.get("delta") or choice.get("message") or {}
        # litellm gives all reasoning this name, which would have it sent back.
        if "reasoning_content" in delta and route not in _WANT_REASONING_BACK:
            delta["reasoning"] = delta.pop("reasoning_content")
    return chunk


def _failure(request: ModelRequest, error: Json) -> ModelError:
    message = re.sub(r"^(litellm\.\w+: |\w+(Error|Exception)\W+)+", "", error["message"])
    if re.search("Connection error|Cannot connect", message) and not error["status"]:
        setting = f"models.providers.{request.model.provider}.baseUrl"
        return ModelError(
            f"cannot reach the server. Check the network, that it is running, and {setting}",
            kind="unavailable",
        )
    body = {"message": message.removesuffix("b''"), "exception": error["type"]}
    with suppress(ValueError):  # what the server said, inside litellm's own words
        body |= json.JSONDecoder().raw_decode(message, message.index("{"))[0]
    return classify(request, error["status"], body, error["headers"])
