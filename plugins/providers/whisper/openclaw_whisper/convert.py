"""Rewrites OpenAI's Whisper weights for CTranslate2, whose own converter needs torch."""

import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import WhisperSpec  # type: ignore[import-untyped]
from safetensors.numpy import load_file
from tokenizers import Tokenizer

SOURCE_FILES = ("config.json", "preprocessor_config.json", "tokenizer.json", "model.safetensors")
SECONDS_A_STEP = 0.02


class Weights:
    def __init__(self, file: Path) -> None:
        self._tensors = load_file(file)

    def __getitem__(self, name: str) -> Any:
        return self._tensors[f"model.{name}"]

    def linear(self, target: Any, *names: str) -> None:
        """Several are joined into one. A key projection has no bias."""
        weights = [self[f"{name}.weight"] for name in names]
        biases = [
            self._tensors.get(f"model.{name}.bias", np.zeros(len(weight), weight.dtype))
            for name, weight in zip(names, weights, strict=True)
        ]
        target.weight, target.bias = np.concatenate(weights), np.concatenate(biases)

    def norm(self, target: Any, name: str) -> None:
        target.gamma, target.beta = self[f"{name}.weight"], self[f"{name}.bias"]


def convert(source: Path, target: Path) -> None:
    facts = json.loads((source / "config.json").read_bytes())
    spec = WhisperSpec(
        facts["encoder_layers"],
        facts["encoder_attention_heads"],
        facts["decoder_layers"],
        facts["decoder_attention_heads"],
    )
    _fill(spec, Weights(source / "model.safetensors"))
    ids = Tokenizer.from_file(str(source / "tokenizer.json")).get_vocab()
    times = [f"<|{step * SECONDS_A_STEP:.2f}|>" for step in range(facts["vocab_size"] - len(ids))]
    spec.register_vocabulary([*sorted(ids, key=ids.__getitem__), *times])
    spec.config.suppress_ids = facts.get("suppress_tokens") or []
    spec.config.suppress_ids_begin = facts["begin_suppress_tokens"]
    spec.config.lang_ids = list(range(ids["<|en|>"], ids["<|translate|>"]))
    spec.config.alignment_heads = []
    spec.validate()
    spec.optimize(quantization="int8")
    spec.save(str(target))
    for name in ("tokenizer.json", "preprocessor_config.json"):
        shutil.copyfile(source / name, target / name)


def _fill(spec: Any, weights: Weights) -> None:
    for side, stack in (("encoder", spec.encoder), ("decoder", spec.decoder)):
        stack.position_encodings.encodings = weights[f"{side}.embed_positions.weight"]
        weights.norm(stack.layer_norm, f"{side}.layer_norm")
        for number, layer in enumerate(stack.layer):
            name = f"{side}.layers.{number}"
            _attention(weights, layer.self_attention, f"{name}.self_attn", "qkv")
            if side == "decoder":
                _attention(weights, layer.attention, f"{name}.encoder_attn", "q", "kv")
            weights.linear(layer.ffn.linear_0, f"{name}.fc1")
            weights.linear(layer.ffn.linear_1, f"{name}.fc2")
            weights.norm(layer.ffn.layer_norm, f"{name}.final_layer_norm")
    weights.linear(spec.encoder.conv1, "encoder.conv1")
    weights.linear(spec.encoder.conv2, "encoder.conv2")
    words = weights["decoder.embed_tokens.weight"]
    spec.decoder.embeddings.weight = spec.decoder.projection.weight = words


def _attention(weights: Weights, target: Any, name: str, *groups: str) -> None:
    for linear, parts in zip(target.linear, (*groups, ["out"]), strict=True):
        weights.linear(linear, *(f"{name}.{part}_proj" for part in parts))
    weights.norm(target.layer_norm, f"{name}_layer_norm")
