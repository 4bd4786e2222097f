"""Turns a safetensors checkpoint of Llama architecture into one quantised GGUF file."""

import json
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from gguf import GGMLQuantizationType as Format
from numpy.typing import NDArray

from .vocabulary import add_vocabulary, read_tokenizer, splitting_rule
from .weights import Tensor, tensors_in

_ROWS_AT_ONCE = 1024  # quantising makes several float copies of what it is given


def check_convertible(folder: Path) -> dict[str, Any]:
    """Returns the model's config. Needs no weights, so a refusal comes before the long download."""
    config: dict[str, Any] = json.loads((folder / "config.json").read_bytes())
    if config.get("model_type") != "llama":
        raise ValueError(f"its architecture is {config.get('model_type')}, not llama")
    if config.get("quantization_config"):
        raise ValueError("its weights are already quantised for another runtime")
    if (kind := _rope(config)["rope_type"]) not in ("default", "linear", "llama3"):
        raise ValueError(f"it scales positions by {kind}")
    splitting_rule(read_tokenizer(folder))
    return config


def convert(
    folder: Path, weights: list[Path], target: Path, quant: str, reached: Callable[[int], object]
) -> None:
    """Writes `target` a tensor at a time, telling `reached` how many source bytes are done."""
    config = check_convertible(folder)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    tensors = [
        tensor
        for file in weights
        for tensor in tensors_in(file)
        if not tensor.name.endswith(".inv_freq")  # llama.cpp computes these itself
    ]
    writer = gguf.GGUFWriter(target, "llama")
    try:
        _add_shape(writer, config)
        writer.add_file_type(gguf.LlamaFileType[f"MOSTLY_{quant}"])
        writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
        add_vocabulary(writer, folder, config["vocab_size"])
        for tensor in tensors:
            name = names.get_name(tensor.name, try_suffixes=(".weight", ".bias"))
            if name is None:
                raise ValueError(f"its tensor {tensor.name} is no part of a Llama")
            _declare(writer, name, tensor.shape, _format_for(tensor, quant))
        factors = _llama3_rope_factors(config)
        if factors is not None:
            _declare(writer, "rope_freqs.weight", factors.shape, Format.F32)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()
        done = 0
        for tensor in tensors:
            values = _in_rotary_order(tensor, config)
            writer.write_tensor_data(_quantised(values, _format_for(tensor, quant)))
            done += values.size * (4 if tensor.dtype == "F32" else 2)
            reached(done)
        if factors is not None:
            writer.write_tensor_data(factors)
    finally:
        writer.close()


def _add_shape(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(_key_heads(config))
    writer.add_key_length(_head_size(config))
    writer.add_value_length(_head_size(config))
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    rope = _rope(config)
    writer.add_rope_dimension_count(_head_size(config))
    writer.add_rope_freq_base(rope["rope_theta"])
    if rope["rope_type"] == "linear":
        writer.add_rope_scaling_type(gguf.RopeScalingType.LINEAR)
        writer.add_rope_scaling_factor(rope["factor"])


def _key_heads(config: dict[str, Any]) -> int:
    return int(config.get("num_key_value_heads") or config["num_attention_heads"])


def _head_size(config: dict[str, Any]) -> int:
    return int(config.get("head_dim") or config["hidden_size"] // config["num_attention_heads"])


def _rope(config: dict[str, Any]) -> dict[str, Any]:
    """Position settings, in whichever spelling the checkpoint's version of transformers used."""
    given = config.get("rope_parameters") or config.get("rope_scaling") or {}
    return {
        "rope_type": given.get("type", "default"),
        "rope_theta": config.get("rope_theta", 10_000),
        **given,
    }


def _llama3_rope_factors(config: dict[str, Any]) -> NDArray[np.float32] | None:
    """Llama 3 slows long waves by `factor`, keeps short ones, and blends those between."""
    rope = _rope(config)
    if rope["rope_type"] != "llama3":
        return None
    size = _head_size(config)
    wavelengths = 2 * math.pi * float(rope["rope_theta"]) ** (np.arange(0, size, 2) / size)
    turns = rope["original_max_position_embeddings"] / wavelengths
    kept = np.interp(turns, [rope["low_freq_factor"], rope["high_freq_factor"]], [0, 1])
    return np.asarray(1 / (kept + (1 - kept) / rope["factor"]), np.float32)


def _format_for(tensor: Tensor, quant: str) -> Format:
    if len(tensor.shape) == 1:
        return Format.F32
    if quant == "F16" or tensor.shape[-1] % 32:  # quantised rows are made of blocks of 32
        return Format.F16
    # Errors in these two fall straight on the choice of the next token.
    if tensor.name.endswith(("embed_tokens.weight", "lm_head.weight")):
        return Format.Q8_0
    return Format[quant]


def _declare(writer: gguf.GGUFWriter, name: str, shape: tuple[int, ...], form: Format) -> None:
    size = math.prod(gguf.quant_shape_to_byte_shape(shape, form))
    writer.add_tensor_info(name, shape, np.dtype(np.float32), size, raw_dtype=form)


def _in_rotary_order(tensor: Tensor, config: dict[str, Any]) -> NDArray[np.float32]:
    """transformers rotates row i of a head with row i + half; llama.cpp, with its neighbour."""
    values = tensor.load()
    if tensor.name.split(".")[-2] not in ("q_proj", "k_proj"):
        return values
    rows = np.arange(len(values)).reshape(-1, 2, _head_size(config) // 2)
    return values[rows.transpose(0, 2, 1).ravel()]


def _quantised(values: NDArray[np.float32], form: Format) -> NDArray[Any]:
    starts = range(0, len(values), _ROWS_AT_ONCE)
    return np.concatenate([gguf.quantize(values[at : at + _ROWS_AT_ONCE], form) for at in starts])
