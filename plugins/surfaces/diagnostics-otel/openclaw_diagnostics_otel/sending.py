"""Ended spans wait in a bounded queue, and a task of their own posts them."""

import logging
import re
from collections import deque
from itertools import islice
from urllib.parse import unquote, urlsplit

import httpx
import trio
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.trace import ReadableSpan, SpanProcessor

from openclaw import Config, ConfigError, DeliveryError, Host, OpenClawError
from openclaw.kit import http

log = logging.getLogger("openclaw.otel")
MOST_WAITING, BATCH = 2048, 64
SEND_SECONDS, SHORTEST_PAUSE = 10, 1
RETRIED = (429, 502, 503, 504)
COLLECTOR = "The OpenTelemetry collector"


class Sender(SpanProcessor):
    def __init__(self, host: Host) -> None:
        self._host = host
        self._waiting: deque[ReadableSpan] = deque()
        self._arrived, self._problem = trio.Event(), ""

    def on_end(self, span: ReadableSpan) -> None:
        if len(self._waiting) < MOST_WAITING:
            self._waiting.append(span)
        self._arrived.set()

    async def problems(self) -> list[str]:
        return [self._problem] if self._problem else []

    async def run(self) -> None:
        while True:
            if not self._waiting:
                self._arrived = trio.Event()
                await self._arrived.wait()
            pause = self._host.config.get("diagnostics.otel.flushIntervalMs") / 1000
            give_up = trio.current_time() + max(pause, SHORTEST_PAUSE)
            while (left := give_up - trio.current_time()) > 0 and not self._filling():
                self._arrived = trio.Event()
                with trio.move_on_after(left):
                    await self._arrived.wait()
            await self.flush()

    def _filling(self) -> bool:
        return len(self._waiting) >= MOST_WAITING // 4 and not self._problem

    async def flush(self) -> None:
        if not self._waiting:
            return
        try:
            async with http.client(timeout=SEND_SECONDS) as client:
                while self._waiting:
                    await self._post(client)
            self._problem = ""
        except OpenClawError as error:
            if not self._problem:
                log.warning("Traces are not sent. %s", self._host.config.redact(str(error)))
            self._problem = self._host.config.redact(f"Traces are not sent. {error}")

    async def _post(self, client: httpx.AsyncClient) -> None:
        config, batch = self._host.config, list(islice(self._waiting, BATCH))
        url, headers = _url(config), await _headers(config)
        body = await trio.to_thread.run_sync(lambda: encode_spans(batch).SerializeToString())
        with http.transport_errors(COLLECTOR):
            response = await client.post(url, content=body, headers=headers)
        if response.status_code not in RETRIED:
            for _ in batch:
                self._waiting.popleft()
        if not response.is_success:
            raise DeliveryError(
                f"{COLLECTOR} answered {response.status_code}. "
                "Check diagnostics.otel.endpoint and its headers.",
                kind="retry",
            )


def _url(config: Config) -> str:
    env = config.env
    exact = config.get("diagnostics.otel.tracesEndpoint")
    exact = exact or env.get("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")
    base = config.get("diagnostics.otel.endpoint") or env.get("OTEL_EXPORTER_OTLP_ENDPOINT")
    try:
        parts = urlsplit((exact or base or "http://localhost:4318").strip())
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError
    except ValueError:
        raise ConfigError(
            "Write diagnostics.otel.endpoint as a URL, such as http://localhost:4318."
        ) from None
    path = re.sub(r"/v1/(traces|metrics|logs)$", "", parts.path.rstrip("/")) + "/v1/traces"
    return (parts if exact else parts._replace(path=path)).geturl()


async def _headers(config: Config) -> dict[bytes, bytes]:
    listed = config.env.get("OTEL_EXPORTER_OTLP_TRACES_HEADERS")
    listed = listed or config.env.get("OTEL_EXPORTER_OTLP_HEADERS", "")
    pairs = (pair.partition("=") for pair in listed.split(",") if "=" in pair)
    written = {name: unquote(value) for name, _, value in pairs}
    written |= config.get("diagnostics.otel.headers", {})
    headers = {name: await config.secret(value) or "" for name, value in written.items()}
    headers["content-type"] = "application/x-protobuf"
    return {name.strip().lower().encode(): text.strip().encode() for name, text in headers.items()}
