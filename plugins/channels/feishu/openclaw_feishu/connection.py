"""Receives events over the long connection."""

import json
import logging
from base64 import b64encode
from dataclasses import replace
from urllib.parse import parse_qs, urlsplit

import trio

from openclaw.kit import websocket
from openclaw.kit.channels import skipping_unreadable
from openclaw.services import read_json

from .api import Api, Json
from .frames import CONTROL, DATA, Frame, Joiner
from .inbound import Inbound

log = logging.getLogger("openclaw.feishu")
LONGEST_PING_INTERVAL = 120


async def listen(api: Api, inbound: Inbound) -> None:
    address = await api.socket_address()
    service = int(parse_qs(urlsplit(address["URL"]).query)["service_id"][0])
    interval = (address.get("ClientConfig") or {}).get("PingInterval") or LONGEST_PING_INTERVAL
    async with websocket.connect("Feishu", address["URL"]) as socket, trio.open_nursery() as tasks:
        tasks.start_soon(_ping, socket, service, min(interval, LONGEST_PING_INTERVAL))
        joiner = Joiner()
        while True:
            api.account.alive()
            data = await socket.receive()
            try:
                frame = Frame.decode(data if isinstance(data, bytes) else data.encode())
                if frame.method != DATA or (payload := joiner.add(frame)) is None:
                    continue
            except ValueError as error:
                log.warning("A frame from Feishu cannot be read, and is skipped: %s", error)
                continue
            await socket.send((await _take(api, inbound, frame, payload)).encode())


async def _ping(socket: websocket.Socket, service: int, interval: float) -> None:
    while True:
        await socket.send(Frame(service, CONTROL, {"type": "ping"}).encode())
        await trio.sleep(interval)


async def _take(api: Api, inbound: Inbound, frame: Frame, payload: bytes) -> Frame:
    """Store the event, and give its acknowledgement."""
    began = trio.current_time()
    event: Json = {}
    with skipping_unreadable(api.account):
        event = read_json(payload)
    answer: Json = {"code": 200}
    if response := await inbound.take(event):
        answer["data"] = b64encode(json.dumps(response).encode()).decode()
    milliseconds = round((trio.current_time() - began) * 1000)
    headers = frame.headers | {"biz_rt": str(milliseconds)}
    return replace(frame, headers=headers, payload=json.dumps(answer).encode())
