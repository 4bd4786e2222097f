"""Lays the configuration over what is known of a model."""

from typing import Any, get_args

from openclaw import Model, Price, ThinkingLevel
from openclaw.kit.completions.providers import PROVIDERS, Provider

from .choices import Choices

_WIRE_NAMES = {
    "topP": "top_p",
    "topK": "top_k",
    "frequencyPenalty": "frequency_penalty",
    "presencePenalty": "presence_penalty",
    "parallelToolCalls": "parallel_tool_calls",
    "serviceTier": "service_tier",
    "streaming": "stream",
}
# Switches of the original's own runtime: a provider would refuse them.
_NOT_FOR_PROVIDERS = ("context1m", "fastMode", "openaiWsWarmup", "transport")


def describe(ref: str, known: Model | None, choices: Choices, thinking: object = None) -> Model:
    provider, _, model_id = ref.partition("/")
    section = choices.providers.get(provider, {})
    listed = choices.listed.get(ref, {})
    # As in the original, a model that is listed reads only text unless it says otherwise.
    model = known or Model(provider=provider, id=model_id, images=not listed)

    params = choices.config.get("agents.defaults.params", {})
    params |= choices.entries.get(ref, {}).get("params", {})
    params |= choices.config.get(("agents", "entries", choices.agent, "params"), {})
    levels = [
        thinking,
        params.pop("thinking") if isinstance(params.get("thinking"), str) else None,
        choices.config.for_agent(choices.agent, "thinkingDefault"),
    ]
    compat = model.compat | listed.get("compat", {})
    if "cacheRetention" in params:
        compat["cacheRetention"] = params.pop("cacheRetention")
    windows = [
        listed.get("contextWindow") or model.context_window,
        listed.get("contextTokens"),
        choices.config.for_agent(choices.agent, "contextTokens"),
    ]
    facts = {
        **_address(model, section | listed),
        "context_window": min(filter(None, windows), default=None),
        "max_tokens": params.pop("maxTokens", None) or listed.get("maxTokens"),
        "reasoning": listed.get("reasoning"),
        "images": "image" in listed["input"] if "input" in listed else None,
        "price": _price(listed["cost"]) if listed.get("cost") else None,
        "thinking": next((level for level in levels if level in get_args(ThinkingLevel)), None),
        "idle_timeout": section.get("timeoutSeconds"),
        "params": model.params | _for_the_wire(params),
        "compat": compat,
    }
    return model.model_copy(update={k: v for k, v in facts.items() if v is not None})


def _address(model: Model, written: dict[str, Any]) -> dict[str, str | None]:
    usual = PROVIDERS.get(model.provider, Provider())
    base_url = written.get("baseUrl") or model.base_url or usual.base_url
    api = written.get("api") or model.api or usual.api
    if base_url and not (api or usual.route):
        api = "openai-completions"
    return {"api": api, "base_url": base_url}


def _price(cost: dict[str, float]) -> Price:
    fresh = cost.get("input", 0)
    return Price(
        input=fresh,
        output=cost.get("output", 0),
        cache_read=cost.get("cacheRead", fresh),
        cache_write=cost.get("cacheWrite", fresh),
    )


def _for_the_wire(params: dict[str, Any]) -> dict[str, Any]:
    extra: dict[str, Any] = params.pop("extraBody", {}) | params.pop("extra_body", {})
    sent = {_WIRE_NAMES.get(k, k): v for k, v in params.items() if k not in _NOT_FOR_PROVIDERS}
    return sent | extra
