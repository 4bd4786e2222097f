"""No frame or parameter, however odd, is answered with "a bug", or stops the gateway."""

import json
import random

import pytest
import trio
from hypothesis import given, settings
from hypothesis import strategies as st

from openclaw.services import RequestError, RpcMethod, read_json

SCRAPS = [*'{}[]:,"\\ 1-e', '"a"', '{"a":', "\\ud83e", "\\udd9e", "1e999", "NaN", "\ufeff", "null"]
TEXTS = ["", " ", "main", "agent:main:main", "agent:", "a/b", "..", "\0", "²", "\ud800", "x" * 5000]
NUMBERS = [0, 1, -1, 1.0, 2**31, 2**63, 10**400, 1e300]
ODD = [None, True, 0.5, [], {}, [None], [[]], {"a": None}, *TEXTS, *NUMBERS]
# The others wait, restart the gateway, or ask a service outside.
METHODS = (
    "agents.", "artifacts.", "channels.pairing.", "chat.", "config.get", "config.schema", "device.",
    "logs.", "outbox.", "sessions.", "skills.status", "trace.", "usage.",
)  # fmt: skip
data = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e300, 1e300) | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=2), inner),
    max_leaves=8,
)


@pytest.mark.slow
@given(data, st.booleans())
def test_a_frame_is_read_as_it_was_written(value, escaped):
    assert read_json(json.dumps({"a": value}, ensure_ascii=escaped).encode()) == {"a": value}


@given(st.lists(st.sampled_from(SCRAPS), max_size=6).map("".join), st.sampled_from(["", '"']))
def test_what_is_read_can_be_stored_and_sent(scraps, quote):
    try:
        value = read_json(f'{{"a": {quote}{scraps}{quote}}}'.encode())
    except RequestError:
        return
    assert json.loads(json.dumps(value, ensure_ascii=False, allow_nan=False).encode()) == value


@pytest.fixture
def chance():
    """Like Hypothesis: the same on every run, and new on a long one."""
    return random.Random(1 if settings().derandomize else None)


def invented(chance, schema):
    """Mostly of the type that the schema wants, so that it gets as far as the handler."""
    kind = schema.get("type", "object" if "properties" in schema else None)
    kind = chance.choice(kind) if isinstance(kind, list) else kind
    if chance.random() < 0.03:
        return chance.choice(ODD)
    if kind == "object":
        wanted = schema.get("required", ())
        known = dict.fromkeys(wanted, True) | schema.get("properties", {})
        return {
            key: invented(chance, inner if isinstance(inner, dict) else {})
            for key, inner in known.items()
            if key in wanted or chance.random() < 0.3
        }
    if kind == "array":
        return [invented(chance, schema.get("items", {})) for _ in range(chance.randrange(3))]
    usual = {"string": TEXTS, "integer": NUMBERS, "number": NUMBERS, "boolean": [True, False]}
    return chance.choice(schema.get("enum") or usual.get(kind, ODD))


@pytest.mark.slow
async def test_odd_parameters_are_answered_or_refused(serve, chance):
    bugs = {}
    async with serve() as served, served.wire() as wire:
        await wire.log_in()
        await served.running.ask("hello")
        methods = [one for one in served.host.services(RpcMethod) if one.name.startswith(METHODS)]
        for number in range(3 * settings().max_examples):
            method = chance.choice(methods)
            params = invented(chance, {"type": "object"} | method.params)
            frame = {"type": "req", "id": number, "method": method.name, "params": params}
            await wire.socket.send(json.dumps(frame))
            with trio.fail_after(60):
                while (answer := await wire.frame()).get("id") != number:
                    pass
            if answer.get("error", {}).get("code") == "INTERNAL":
                bugs.setdefault(method.name, repr(params)[:300])
    assert bugs == {}


async def test_odd_greetings_and_frames_are_refused(serve, secret, chance):
    client = {"id": "test", "version": "1", "platform": "linux", "mode": "operator"}
    device = {"id": "a", "publicKey": "a", "signature": "a", "signedAt": 0, "nonce": "a"}
    async with serve() as served:
        for _ in range(settings().max_examples // 2):
            params = {"minProtocol": 4, "maxProtocol": 4, "role": "operator", "scopes": []}
            params |= {"client": dict(client), "auth": {"token": secret}}
            params |= {"device": dict(device)} if chance.random() < 0.5 else {}
            frame = {"type": "req", "id": "1", "method": "connect", "params": params}
            part = chance.choice([frame, params, *(v for v in params.values() if type(v) is dict)])
            async with served.wire() as wire:
                if "device" in params:
                    params["device"] |= {"nonce": wire.challenge["nonce"]}
                    params["device"] |= {"signedAt": wire.challenge["ts"]}
                part[chance.choice(list(part))] = chance.choice(ODD)
                await wire.socket.send(json.dumps(frame))
                if isinstance(frame["id"], str | int):
                    assert (await wire.frame()).get("error", {}).get("code") != "INTERNAL", frame
                else:
                    assert await wire.closed() == 1008
        assert (await served.log_in())["ok"]
