"""Builds a request's body. Only the history grows, and it comes last."""

from dataclasses import dataclass
from typing import Literal

from openclaw.kit.completions.messages import mark_for_cache, render_history
from openclaw.values import Json, Model, ModelRequest, Tool

_EFFORTS = {"minimal": "low", "adaptive": "medium", "xhigh": "high", "max": "high", "ultra": "high"}


@dataclass(frozen=True, kw_only=True)
class WireOptions:
    """What a transport needs beyond plain Chat Completions."""

    cache_markers: bool = False
    """Mark the system prompt and the last message for Anthropic's prompt cache."""
    images_in_results: bool = False
    """A tool's result can hold images. Otherwise they follow in a user's message."""
    reader: Literal["server", "litellm"] = "server"
    """litellm has fields of its own for signed reasoning and cache markers."""
    max_tokens_field: str = "max_tokens"


def build_body(
    request: ModelRequest, options: WireOptions | None = None, *, replay_reasoning: bool = True
) -> Json:
    """The JSON to post to `/chat/completions`."""
    model, options = request.model, options or WireOptions()
    body: Json = {"model": model.id, "stream": True}
    if model.compat.get("supportsUsageInStreaming", True):
        body["stream_options"] = {"include_usage": True}
    if model.max_tokens:
        body[model.compat.get("maxTokensField", options.max_tokens_field)] = model.max_tokens
    body |= _thinking(model) | model.params
    if not body["stream"]:
        body.pop("stream_options", None)
    if request.tools and model.compat.get("supportsTools", True):
        body["tools"] = [_tool(tool) for tool in request.tools]

    system = [{"role": "system", "content": request.system}] if request.system else []
    history = render_history(
        request,
        images_in_results=options.images_in_results,
        reasoning_for=options.reader if replay_reasoning else None,
    )
    retention = model.compat.get("cacheRetention", "short")
    if options.cache_markers and retention != "none":
        mark_for_cache([*system, *history[-1:]], options.reader, long=retention == "long")
    return body | {"messages": [*system, *history]}


def _tool(tool: Tool) -> Json:
    parameters = {"type": "object", "properties": {}} | tool.parameters
    function = {"name": tool.name, "description": tool.description, "parameters": parameters}
    return {"type": "function", "function": function}


def _thinking(model: Model) -> Json:
    if not (model.reasoning and model.thinking):
        return {}
    on = model.thinking != "off"
    own = model.compat.get("reasoningEffortMap", {}).get(model.thinking)
    effort = own or _EFFORTS.get(model.thinking, model.thinking)
    match model.compat.get("thinkingFormat"):
        case "zai" | "deepseek":
            return {"thinking": {"type": "enabled" if on else "disabled"}}
        case "qwen":
            return {"enable_thinking": on}
        case "qwen-chat-template":
            return {"chat_template_kwargs": {"enable_thinking": on}}
        case "openrouter":
            return {"reasoning": {"effort": effort if on else "none"}}
    supported = model.compat.get("supportsReasoningEffort", True)
    return {"reasoning_effort": effort} if supported and (on or own) else {}
