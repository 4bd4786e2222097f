"""A BERT encoder in numpy, which is all that small embedding and reranking models need."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Encoding, Tokenizer

Array = NDArray[np.float32]
_NUMBER_TYPES = {"F32": "<f4", "F16": "<f2"}


class Bert:
    """Raises `ValueError` for a model of another kind."""

    def __init__(self, folder: Path) -> None:
        self._config = json.loads((folder / "config.json").read_bytes())
        kind = self._config.get("model_type"), self._config.get("hidden_act")
        if kind != ("bert", "gelu"):
            raise ValueError(f"it is a {kind[0]} model with {kind[1]}, not bert with gelu")
        self._weights = dict(_read_weights(folder / "model.safetensors"))
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(self._config["max_position_embeddings"])
        pooling = folder / "1_Pooling/config.json"
        self._by_first_token = pooling.exists() and json.loads(pooling.read_bytes()).get(
            "pooling_mode_cls_token"
        )

    def embed(self, text: str) -> Sequence[float]:
        states = self._encode(self._tokenizer.encode(text))
        vector: list[float] = (states[0] if self._by_first_token else states.mean(0)).tolist()
        return vector

    def judge(self, query: str, text: str) -> float:
        """A cross-encoder's logit that the text answers the query."""
        if "classifier.weight" not in self._weights:
            raise ValueError("it is not a cross-encoder")
        first = self._encode(self._tokenizer.encode(query, text))[:1]
        return float(self._linear(np.tanh(self._linear(first, "pooler.dense")), "classifier")[0, 0])

    def _encode(self, tokens: Encoding) -> Array:
        states = (
            self._weights["embeddings.word_embeddings.weight"][tokens.ids].astype(np.float32)
            + self._weights["embeddings.position_embeddings.weight"][: len(tokens.ids)]
            + self._weights["embeddings.token_type_embeddings.weight"][tokens.type_ids]
        )
        states = self._normalise(states, "embeddings")
        for number in range(self._config["num_hidden_layers"]):
            layer = f"encoder.layer.{number}"
            attended = self._attend(states, f"{layer}.attention")
            states = self._normalise(states + attended, f"{layer}.attention.output")
            widened = _gelu(self._linear(states, f"{layer}.intermediate.dense"))
            narrowed = self._linear(widened, f"{layer}.output.dense")
            states = self._normalise(states + narrowed, f"{layer}.output")
        return states

    def _attend(self, states: Array, name: str) -> Array:
        shape = len(states), self._config["num_attention_heads"], -1
        queries, keys, values = (
            self._linear(states, f"{name}.self.{part}").reshape(shape).swapaxes(0, 1)
            for part in ("query", "key", "value")
        )
        shares = (queries / queries.shape[-1] ** 0.5) @ keys.swapaxes(1, 2)
        shares -= shares.max(-1, keepdims=True)
        np.exp(shares, out=shares)
        mixed = shares @ values / shares.sum(-1, keepdims=True)
        return self._linear(mixed.swapaxes(0, 1).reshape(len(states), -1), f"{name}.output.dense")

    def _linear(self, states: Array, name: str) -> Array:
        result = states @ self._weights[f"{name}.weight"].T
        result += self._weights[f"{name}.bias"]
        return result

    def _normalise(self, states: Array, name: str) -> Array:
        states -= states.mean(-1, keepdims=True)
        states /= np.sqrt((states**2).mean(-1, keepdims=True) + self._config["layer_norm_eps"])
        states *= self._weights[f"{name}.LayerNorm.weight"]
        states += self._weights[f"{name}.LayerNorm.bias"]
        return states


def _gelu(states: Array) -> Array:
    """By the usual approximation, and in place: copies would cost as much as the products."""
    gate = states * states
    gate *= 0.035677408
    gate += 0.79788456
    gate *= states
    np.tanh(gate, out=gate)
    gate += 1
    gate *= 0.5
    gate *= states
    return gate


def _read_weights(file: Path) -> Iterator[tuple[str, Array]]:
    """Mapped rather than read, so the unused rows of a large vocabulary take no memory."""
    raw = np.asarray(np.memmap(file, np.uint8, "r"))
    body = 8 + int(raw[:8].view("<u8")[0])
    for name, tensor in json.loads(bytes(raw[8:body])).items():
        if number_type := _NUMBER_TYPES.get(tensor.get("dtype")):
            start, end = tensor["data_offsets"]
            weights = raw[body + start : body + end].view(number_type).reshape(tensor["shape"])
            yield name.removeprefix("bert."), np.require(weights, np.float32, "A")
