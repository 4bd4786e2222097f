"""A client of the gateway's WebSocket protocol, for commands that talk to a running gateway."""

import base64
import fcntl
import hashlib
import itertools
import json
import math
import os
import sys
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import TYPE_CHECKING, Any

import trio

from openclaw.config import Config
from openclaw.errors import OpenClawError, describe

if TYPE_CHECKING:
    import ssl

    from websockets.trio.client import ClientConnection

__all__ = ["Client", "Endpoint", "GatewayError", "connect", "find_gateway", "local_gateway"]

Json = dict[str, Any]
CONNECT_SECONDS = 15
LARGEST_FRAME = 64 * 1024 * 1024
TOO_LARGE = 1009


class GatewayError(OpenClawError):
    """The gateway refused; or, with the code `DISCONNECTED`, it was not reached or hung up."""

    def __init__(self, message: str, *, code: str = "DISCONNECTED", details: Json | None = None):
        super().__init__(message)
        self.code = code
        self.details = details or {}


@dataclass(frozen=True)
class Endpoint:
    """Where a gateway is, and what opens it."""

    url: str
    secret: str = field(default="", repr=False)
    _: KW_ONLY
    pid: int | None = None
    """Set for a gateway that runs on this state folder."""
    certificate: str | None = None
    """A file with the certificate to expect, whatever name it is for."""
    identity: bytes | None = field(default=None, repr=False)
    """An Ed25519 private key to sign with. Other computers' gateways ask for one."""


def local_gateway(config: Config) -> Endpoint | None:
    """The gateway that runs on this state folder. It costs two small files and no connection."""
    folder = config.data_dir() / "gateway"
    with suppress(FileNotFoundError, ValueError), (folder / "lock").open("rb") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            record = json.loads((folder / "running.json").read_bytes())
            return Endpoint(
                record["url"], record["key"], pid=record["pid"], certificate=record["certificate"]
            )
    return None


async def find_gateway(
    config: Config, *, url: str | None = None, secret: str | None = None
) -> Endpoint | None:
    """`url`, `OPENCLAW_GATEWAY_URL`, `gateway.remote` in remote mode, or else the local one."""
    env = config.env
    remote = {key: config.get(f"gateway.remote.{key}") for key in ("url", "token", "password")}
    from_env = env.get("OPENCLAW_GATEWAY_TOKEN") or env.get("OPENCLAW_GATEWAY_PASSWORD")
    if not url and (url := env.get("OPENCLAW_GATEWAY_URL")):
        secret = secret or from_env
    if not url and config.get("gateway.mode") == "remote":
        if not (url := remote["url"]):
            raise OpenClawError('gateway.mode is "remote". Set gateway.remote.url too.')
        secret = secret or from_env
    local = local_gateway(config)
    if not url or (local and url.rstrip("/") == local.url):
        return local and replace(local, secret=secret or local.secret)
    if not secret and url == remote["url"]:
        secret = await config.secret(remote["token"] or remote["password"])
    if not secret:
        raise OpenClawError(
            f"No secret is known for {url}. Give --token with --url, "
            "OPENCLAW_GATEWAY_TOKEN with OPENCLAW_GATEWAY_URL, or gateway.remote.token."
        )
    return Endpoint(url, secret, identity=_own_identity(config))


class Client:
    """One connection. Several tasks may call at once."""

    hello: Json
    """The gateway's answer to `connect`."""
    device: str | None
    """The id under which it is paired, if it signed."""

    def __init__(self, socket: "ClientConnection") -> None:
        self._socket = socket
        self._ids = itertools.count(1)
        self._waiting: dict[str, trio.MemorySendChannel[Json]] = {}
        self._heard, self._events = trio.open_memory_channel[tuple[str, Any]](math.inf)
        self._wants_events = True

    async def call(
        self,
        method: str,
        params: Json | None = None,
        *,
        accepted: Callable[[Json], object] | None = None,
    ) -> Any:
        """The method's result. With `accepted`, that gets an early one, and the last is awaited."""
        from websockets.exceptions import ConnectionClosed

        number = str(next(self._ids))
        self._waiting[number], responses = trio.open_memory_channel[Json](math.inf)
        request = {"type": "req", "id": number, "method": method, "params": params or {}}
        try:
            await self._socket.send(json.dumps(request))
            async for response in responses:
                if not response["ok"]:
                    error = response["error"]
                    raise GatewayError(
                        error["message"], code=error["code"], details=error.get("details")
                    )
                payload: Any = response.get("payload")
                early = isinstance(payload, dict) and payload.get("status") == "accepted"
                if not (accepted and early):
                    return payload
                accepted(payload)
        except ConnectionClosed:
            pass
        finally:
            del self._waiting[number]
        raise self._gone()

    async def event(self, *names: str) -> tuple[str, Any]:
        """The name and payload of the next event, skipping those not among `names`, if given."""
        async for name, payload in self._events:
            if name in names or not names:
                return name, payload
        raise self._gone()

    async def _read(self) -> None:
        from websockets.exceptions import ConnectionClosed

        with self._heard, suppress(ConnectionClosed, ValueError):
            async for text in self._socket:
                frame = json.loads(text)
                if frame.get("type") == "event" and self._wants_events:
                    self._heard.send_nowait((frame["event"], frame.get("payload")))
                elif waiter := self._waiting.get(frame.get("id")):
                    waiter.send_nowait(frame)
        for waiter in self._waiting.values():
            waiter.close()

    def _gone(self) -> GatewayError:
        if self._socket.close_code == TOO_LARGE:
            return GatewayError("The request is larger than the gateway takes. Send less.")
        reason = f" ({self._socket.close_reason})" if self._socket.close_reason else ""
        return GatewayError(f"The gateway hung up{reason}. See: openclaw gateway status")


@asynccontextmanager
async def connect(
    gateway: Config | Endpoint,
    *,
    scopes: Sequence[str] = ("operator.admin",),
    caps: Sequence[str] = (),
    events: bool = False,
    declared: Json | None = None,
) -> AsyncIterator[Client]:
    """Log in. With `events`, they are kept until `client.event` takes them.

    `declared` replaces parameters of `connect`, such as `role`, `client` and `commands`.
    """
    endpoint = await find_gateway(gateway) if isinstance(gateway, Config) else gateway
    if endpoint is None:
        raise GatewayError("No gateway is running. Start one with: openclaw gateway")
    try:
        async with trio.open_nursery() as tasks:
            with trio.move_on_after(CONNECT_SECONDS) as patience:
                client = Client(socket := await _dial(tasks, endpoint))
                tasks.start_soon(client._read)
                _, challenge = await client.event("connect.challenge")
                client._wants_events = events
                greeting = _greeting(endpoint, challenge, scopes, caps, declared or {})
                client.device = greeting.get("device", {}).get("id")
                client.hello = await client.call("connect", greeting)
            if patience.cancelled_caught:
                raise GatewayError(
                    f"{endpoint.url} did not answer in {CONNECT_SECONDS} s. See: openclaw logs"
                )
            yield client
            with trio.move_on_after(1):
                await socket.aclose()
            tasks.cancel_scope.cancel()
    except BaseExceptionGroup as group:
        if len(group.exceptions) > 1:
            raise
        raise group.exceptions[0] from group.exceptions[0].__cause__


async def _dial(tasks: trio.Nursery, endpoint: Endpoint) -> "ClientConnection":
    from websockets.exceptions import WebSocketException
    from websockets.trio.client import connect as open_socket

    async def hold(task_status: trio.TaskStatus["ClientConnection"]) -> None:
        async with open_socket(
            endpoint.url,
            ssl=_trusting(endpoint.certificate) if endpoint.certificate else None,
            proxy=None,
            compression=None,
            open_timeout=None,
            max_size=LARGEST_FRAME,
        ) as socket:
            task_status.started(socket)
            await socket.wait_closed()

    try:
        socket: ClientConnection = await tasks.start(hold)
    except (OSError, ValueError, WebSocketException, trio.BrokenResourceError) as error:
        cause = describe(error.__cause__ or error)
        cause = "nothing listens there" if cause.startswith("ConnectionRefused") else cause
        raise GatewayError(
            f"Cannot reach a gateway at {endpoint.url}: {cause}. "
            "Check the address, and that it runs."
        ) from error
    return socket


def _trusting(certificate: str) -> "ssl.SSLContext":
    import ssl

    context = ssl.create_default_context(cafile=certificate)
    context.check_hostname = False
    context.verify_flags = ssl.VERIFY_X509_PARTIAL_CHAIN
    return context


def _greeting(
    endpoint: Endpoint, challenge: Json, scopes: Sequence[str], caps: Sequence[str], declared: Json
) -> Json:
    client = {"id": "cli", "mode": "cli", "version": "python", "platform": sys.platform}
    params: Json = {
        "minProtocol": 3,
        "maxProtocol": 4,
        "client": client | {"displayName": os.uname().nodename},
        "role": "operator",
        "scopes": list(scopes),
        "caps": list(caps),
        "auth": {"token": endpoint.secret},
        **declared,
    }
    if not endpoint.identity:
        return params
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

    key = Ed25519PrivateKey.from_private_bytes(endpoint.identity)
    public = key.public_key().public_bytes_raw()
    name, at, nonce = hashlib.sha256(public).hexdigest(), challenge["ts"], challenge["nonce"]
    who = f"{params['client']['id']}|{params['client']['mode']}|{params['role']}"
    text = f"v2|{name}|{who}|{','.join(params['scopes'])}|{at}|{endpoint.secret}|{nonce}"
    proof = {"publicKey": _base64(public), "signature": _base64(key.sign(text.encode()))}
    return params | {"device": proof | {"id": name, "signedAt": at, "nonce": nonce}}


def _base64(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def _own_identity(config: Config) -> bytes:
    from openclaw.files import write_atomically

    if not (file := config.data_dir("gateway") / "device.key").exists():
        write_atomically(file, os.urandom(32), mode=0o600)
    return file.read_bytes()
