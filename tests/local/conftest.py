"""A tiny Llama with random weights, and a loopback stand-in for the hub that serves it."""

import hashlib
import json
import os
from importlib.util import find_spec
from urllib.parse import unquote

import httpx
import pytest
from click.testing import CliRunner

from openclaw import hookimpl
from openclaw.cli.main import openclaw
from openclaw.testing import Installation, LoopbackServer, Response

SHAPE = {
    "model_type": "llama",
    "hidden_size": 64,
    "intermediate_size": 96,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "max_position_embeddings": 4096,
    "rms_norm_eps": 1e-5,
    "rope_theta": 10_000,
    "vocab_size": 259,
    "bos_token_id": 257,
    "eos_token_id": 258,
}


class Checkpoint:
    def __init__(self):
        import numpy as np

        layer = {
            "input_layernorm": [64],
            "post_attention_layernorm": [64],
            "self_attn.q_proj": [64, 64],
            "self_attn.k_proj": [32, 64],
            "self_attn.v_proj": [32, 64],
            "self_attn.o_proj": [64, 64],
            "mlp.gate_proj": [96, 64],
            "mlp.up_proj": [96, 64],
            "mlp.down_proj": [64, 96],
        }
        shapes = {f"model.layers.{n}.{name}": layer[name] for n in range(2) for name in layer}
        shapes |= {"model.embed_tokens": [259, 64], "model.norm": [64], "lm_head": [259, 64]}
        random = np.random.default_rng(1)
        self.weights = {}
        for name, shape in shapes.items():
            values = random.normal(len(shape) == 1, 0.2, shape).astype("<f4")
            self.weights[name] = (values.view("<u4") & 0xFFFF0000).view("<f4")  # fits bfloat16
        # It then says printable ASCII and nothing else, whatever the processor's rounding.
        self.weights["lm_head"][:33] = self.weights["lm_head"][127:] = 0

    def files(self, **changes):
        """What a repository holds, with these changes to config.json."""
        header, data = {}, b""
        for name, values in self.weights.items():
            raw = (values.view("<u4") >> 16).astype("<u2").tobytes()
            place = [len(data), len(data := data + raw)]
            header[f"{name}.weight"] = {
                "dtype": "BF16",
                "shape": values.shape,
                "data_offsets": place,
            }
        index = json.dumps(header).encode()
        return {
            "config.json": json.dumps(SHAPE | changes).encode(),
            "tokenizer.json": json.dumps(_byte_tokenizer()).encode(),
            "model.safetensors": len(index).to_bytes(8, "little") + index + data,
        }


def _byte_tokenizer():
    """Token n is byte n."""
    hidden = [*range(33), *range(127, 161), 173]
    vocab = {chr(256 + hidden.index(n)) if n in hidden else chr(n): n for n in range(256)}
    marks = {257: "<|im_start|>", 258: "<|im_end|>"}
    return {
        "model": {"type": "BPE", "vocab": vocab | {"<tool_call>": 256}, "merges": ["<tool_ call>"]},
        "pre_tokenizer": {"type": "ByteLevel", "use_regex": True},
        "added_tokens": [{"id": n, "content": text, "special": True} for n, text in marks.items()],
    }


class Hub(LoopbackServer):
    def __init__(self):
        self.repositories = {}
        self.send = lambda data: data
        """Replace it to damage or cut what is downloaded."""
        super().__init__(self._respond)

    @property
    def downloads(self):
        return [
            r.path.partition("/resolve/main/")[2] for r in self.requests if "/resolve/" in r.path
        ]

    def _respond(self, request):
        name, _, path = request.path.removeprefix("/api/models")[1:].partition("/resolve/main/")
        if (files := self.repositories.get(name.partition("/tree/")[0])) is None:
            return Response({"error": "Invalid username or password."}, 401)
        if not path:
            return Response(json.dumps([_entry(*file) for file in files.items()]).encode())
        start = int(request.headers.get("range", "bytes=0-")[6:-1])
        return Response(self.send(files[unquote(path)][start:]), 206 if start else 200)


def _entry(path, data):
    object_id = hashlib.sha1(b"blob %d\0%s" % (len(data), data)).hexdigest()
    large = {} if path.endswith(".json") else {"lfs": {"oid": hashlib.sha256(data).hexdigest()}}
    return {"type": "file", "path": path, "size": len(data), "oid": object_id} | large


@pytest.fixture(scope="session")
def checkpoint():
    if not (find_spec("xllamacpp") and find_spec("gguf")):
        pytest.skip('needs the extra "local": pip install ".[local]"')
    return Checkpoint()


@pytest.fixture(scope="session")
def tiny_gguf(checkpoint, tmp_path_factory):
    """The checkpoint, as the real command converts it."""
    claw = Installation(tmp_path_factory.mktemp("converted"))
    with Hub() as hub:
        hub.repositories["acme/tiny"] = checkpoint.files()
        claw.env["HF_ENDPOINT"] = hub.url
        claw.cli("local", "pull", "acme/tiny")
    return claw.state / "python/models/acme/tiny/Q4_0/model.gguf"


@pytest.fixture
def hub(claw, checkpoint):
    with Hub() as hub:
        claw.env["HF_ENDPOINT"] = hub.url
        yield hub


@pytest.fixture
def local(claw):
    """Runs `openclaw local ...` in this process, and gives its output."""

    def run(*arguments):
        env = dict.fromkeys(os.environ) | claw.env
        done = CliRunner(env=env, catch_exceptions=False).invoke(openclaw, ["local", *arguments])
        assert done.exit_code == 0, done.output
        return done.stdout

    return run


class Llama:
    """Runs a host on a local model, and notes what its provider passes on to llama.cpp."""

    def __init__(self, claw):
        self.claw, self.requests = claw, []
        claw.set("plugins.entries.local.config.threads", 1)
        claw.set("agents.defaults.params.maxTokens", 8)

    def serving(self, file=None, **plugins):
        if file:
            self.claw.set("agents.defaults.model.primary", f"local/{file}")
        return self.claw.run({"llama-spy": self, **plugins}, scripted=False)

    @hookimpl(tryfirst=True)
    async def call_model(self, request):
        self.requests.append(request)

    async def post(self, path, key=None, **body):
        request = self.requests[-1]
        headers = {"Authorization": f"Bearer {key or request.api_key.get_secret_value()}"}
        async with httpx.AsyncClient(trust_env=False, verify=False, timeout=60) as client:
            url = request.model.base_url.removesuffix("/v1") + path
            return await client.post(url, json=body, headers=headers)


@pytest.fixture
def llama(claw):
    return Llama(claw)
