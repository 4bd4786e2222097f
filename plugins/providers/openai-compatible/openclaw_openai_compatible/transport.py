"""Posts a request to `/chat/completions`, and reads the answer."""

import json
from collections.abc import AsyncIterator
from contextlib import suppress
from functools import lru_cache
from typing import Any

import httpx
import trio
from pydantic_core import to_json

from openclaw import Model, ModelError, ModelRequest
from openclaw.kit.completions import Receive, WireOptions, classify

from .events import Events

DRAIN_SECONDS = 0.2
TIMEOUT = httpx.Timeout(None, connect=20)  # silence is timed by `complete`


def wire_options(model: Model) -> WireOptions:
    address = model.base_url or ""
    claude_by_openrouter = "//openrouter.ai/" in address and model.id.startswith("anthropic/")
    openai = "//api.openai.com/" in address or ".openai.azure.com/" in address
    return WireOptions(
        cache_markers=claude_by_openrouter or model.compat.get("cacheControlFormat") == "anthropic",
        max_tokens_field="max_completion_tokens" if openai else "max_tokens",
    )


async def send(
    client: httpx.AsyncClient, request: ModelRequest, body: dict[str, Any], receive: Receive
) -> bool:
    setting = f"models.providers.{request.model.provider}.baseUrl"
    content = _encoded(body)
    try:
        url = _endpoint(request.model.base_url or "")
        post = client.stream(
            "POST", url, content=content, headers=_headers(request), timeout=TIMEOUT
        )
        async with post as answer:
            if not answer.is_success:
                await answer.aread()
                raise classify(request, answer.status_code, answer.text, answer.headers)
            return await _read(answer, request, receive)
    except (httpx.InvalidURL, httpx.UnsupportedProtocol) as error:
        message = f"{setting} is not an address. Write it like http://127.0.0.1:8000/v1"
        raise ModelError(message, kind="invalid") from error
    except (httpx.LocalProtocolError, UnicodeEncodeError):  # their text would quote the key
        message = "the key or a header has a character that HTTP cannot carry. Copy it again"
        raise ModelError(message, kind="auth") from None
    except (httpx.HTTPError, OSError) as error:
        raise ModelError(
            f"cannot reach {url.netloc.decode()} ({str(error) or type(error).__name__}). "
            f"Check that the server is running, and {setting}",
            kind="unavailable",
        ) from error


def _encoded(body: dict[str, Any]) -> bytes:
    try:
        return to_json(body)
    except ValueError:  # half an emoji
        return json.dumps(body, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")


@lru_cache
def _endpoint(base_url: str) -> httpx.URL:
    url = httpx.URL(base_url)
    folder = url.path.rstrip("/").removesuffix("/chat/completions")
    return url.copy_with(path=f"{folder}/chat/completions")


def _headers(request: ModelRequest) -> dict[str, str]:
    headers = {"content-type": "application/json"}
    if request.api_key:
        headers["authorization"] = f"Bearer {request.api_key.get_secret_value()}"
    return headers | {k.lower(): v.get_secret_value() for k, v in request.headers.items()}


async def _read(answer: httpx.Response, request: ModelRequest, receive: Receive) -> bool:
    """Goes by the content: servers are careless with Content-Type, and some ignore `stream`."""
    events, pieces, streamed = Events(), answer.aiter_bytes(), False
    unfinished = b""  # an event's JSON may span several `data:` lines
    while True:
        try:
            piece = await anext(pieces, None)
        except httpx.TransportError:
            return False
        for payload in events.feed(b"\n" if piece is None else piece):
            if payload == b"[DONE]":
                await _drain(pieces)
                return not unfinished
            if not (unfinished or payload.startswith(b"{")):  # a keep-alive
                continue
            streamed, chunk = True, _parsed(unfinished + payload)
            unfinished = unfinished + payload if chunk is None else b""
            if chunk is not None:
                await receive(chunk)
        if piece is None:
            break
    if not events.other or (streamed and _parsed(bytes(events.other)) is None):
        return False
    await receive(_whole(bytes(events.other), request))
    return not streamed


def _parsed(text: bytes) -> Any:
    try:
        return json.loads(text.decode(errors="replace"), strict=False)
    except ValueError:
        return None


def _whole(text: bytes, request: ModelRequest) -> dict[str, Any]:
    whole = _parsed(text)
    if isinstance(whole, dict) and whole.keys() & {"choices", "error"}:
        return whole
    raise ModelError(
        "the server's answer is not a chat completion. "
        f"Check models.providers.{request.model.provider}.baseUrl, which often ends in /v1",
        kind="unavailable",
    )


async def _drain(pieces: AsyncIterator[bytes]) -> None:
    """A connection is used again only if its answer was read to the end."""
    with trio.move_on_after(DRAIN_SECONDS), suppress(httpx.TransportError):
        async for _ in pieces:
            pass
