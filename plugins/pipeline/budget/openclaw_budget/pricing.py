"""What one call may use at most, and what it did use."""

import json
from urllib.parse import urlsplit

from openclaw import Entry, Image, Model, ModelRequest, ModelResponse, Price, Usage
from openclaw.kit.addresses import looks_public
from openclaw.kit.completions.providers import PROVIDERS

from .tally import Tally

USUAL_OUTPUT = 8192
OUTPUT_PARAMS = ("max_tokens", "max_completion_tokens", "max_output_tokens", "maxTokens")
IMAGE_TOKENS = 5000
FRAMING_TOKENS = 16
LIKELY_BYTES_A_TOKEN = 3
LOCAL_SERVERS = ("ollama", "lmstudio", "vllm")


def price_of(model: Model) -> Price | None:
    """None if it is unknown. Zeros are believed only nearby: configs have them as placeholders."""
    if model.price and model.price != Price():
        return model.price
    is_hosted = not _is_nearby(model.base_url) if model.base_url else model.provider in PROVIDERS
    if is_hosted:
        return None
    is_served_here = model.provider in LOCAL_SERVERS and not model.id.endswith("cloud")
    return Price() if is_served_here else model.price


def _is_nearby(url: str) -> bool:
    try:
        return not looks_public(urlsplit(url).hostname or "")
    except ValueError:
        return False


def longest_answer(model: Model) -> int:
    written = [model.params[name] for name in OUTPUT_PARAMS if name in model.params]
    limits = [n for n in (model.max_tokens, *written) if isinstance(n, int) and n > 0]
    usual = min(USUAL_OUTPUT, model.context_window // 4) if model.context_window else USUAL_OUTPUT
    return max(limits, default=usual)


def bounded(request: ModelRequest, output: int) -> ModelRequest:
    model = request.model
    if model.max_tokens and output == longest_answer(model):
        return request
    params = model.params | {name: output for name in OUTPUT_PARAMS if name in model.params}
    limit = min(output, model.max_tokens or output)
    model = model.model_copy(update={"max_tokens": limit, "params": params})
    return request.model_copy(update={"model": model})


def largest_prompt(request: ModelRequest) -> int:
    """In tokens. No token is shorter than a byte; instructions, being prose, need two or more."""
    conversation = 0
    for entry in request.history:
        conversation += _entry_size(entry)
        if entry.model == request.model.ref and entry.usage and entry.usage.input:
            conversation = min(conversation, entry.usage.total)  # the provider has counted so far
    return conversation + _instructions_size(request) // 2 + FRAMING_TOKENS


def at_most(price: Price | None, prompt: int, output: int) -> Tally:
    dearest = price and price.model_copy(update={"input": max(price.input, price.cache_write)})
    return _tally(Usage(input=prompt, output=output), dearest, estimated=True)


def answered(request: ModelRequest, response: ModelResponse) -> Tally:
    if response.usage.total:
        return _tally(response.usage, price_of(request.model), estimated=False)
    return guessed(request, _entry_size(Entry(role="assistant", content=response.content)))


def guessed(request: ModelRequest, answer_bytes: int) -> Tally:
    prompt_bytes = _instructions_size(request) + sum(map(_entry_size, request.history))
    prompt, output = (-(-size // LIKELY_BYTES_A_TOKEN) for size in (prompt_bytes, answer_bytes))
    return _tally(Usage(input=prompt, output=output), price_of(request.model), estimated=True)


def size(text: str) -> int:
    return len(text.encode(errors="replace"))


def _tally(usage: Usage, price: Price | None, *, estimated: bool) -> Tally:
    tally = Tally(calls=1, estimated=int(estimated), **usage.model_dump(exclude={"cost"}))
    if usage.cost and usage.cost > 0:
        tally.usd = usage.cost
    elif price:
        tally.usd = sum(getattr(usage, kind) * dollars for kind, dollars in price) / 1e6
    else:
        tally.unpriced = usage.total
    return tally


def _instructions_size(request: ModelRequest) -> int:
    tools = [(tool.name, tool.description, tool.parameters) for tool in request.tools]
    return size(request.system + json.dumps(tools)) + FRAMING_TOKENS * len(tools)


def _entry_size(entry: Entry) -> int:
    total = FRAMING_TOKENS + sum(map(size, entry.notes))
    for block in entry.content:
        if isinstance(block, Image):
            total += IMAGE_TOKENS
        elif block.type == "tool_call":
            total += FRAMING_TOKENS + size(f"{block.id}{block.name}{block.arguments}")
        else:
            total += size(block.text)
    return total
