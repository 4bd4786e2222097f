"""Carries a Hugging Face tokenizer.json over to GGUF."""

import json
from pathlib import Path
from typing import Any

import gguf

_LLAMA3_SPLIT = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}"
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)


def read_tokenizer(folder: Path) -> dict[str, Any]:
    tokenizer: dict[str, Any] = json.loads((folder / "tokenizer.json").read_bytes())
    return tokenizer


def splitting_rule(tokenizer: dict[str, Any]) -> str:
    """llama.cpp's name for how this tokenizer cuts text. A wrong guess would garble the model."""
    pre = tokenizer.get("pre_tokenizer") or {}
    steps = pre.get("pretokenizers", [pre])
    if tokenizer["model"].get("type") == "BPE" and not tokenizer.get("normalizer"):
        match steps:
            case [{"type": "ByteLevel", "use_regex": True}]:
                return "gpt-2"
            case [{"type": "Digits", "individual_digits": True}, {"type": "ByteLevel"}]:
                return "smollm"
            case [{"pattern": {"Regex": regex}}, {"type": "ByteLevel"}] if regex == _LLAMA3_SPLIT:
                return "llama-bpe"
    raise ValueError("its tokenizer is not of the SmolLM, Llama 3 or GPT-2 kind")


def add_vocabulary(writer: gguf.GGUFWriter, folder: Path, size: int) -> None:
    tokenizer = read_tokenizer(folder)
    # The embedding table may have more rows than there are tokens.
    tokens = [(f"[PAD{index}]", gguf.TokenType.UNUSED) for index in range(size)]
    for text, index in tokenizer["model"]["vocab"].items():
        tokens[index] = (text, gguf.TokenType.NORMAL)
    for added in tokenizer.get("added_tokens", []):
        kind = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
        tokens[added["id"]] = (added["content"], kind)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(splitting_rule(tokenizer))
    writer.add_token_list([text for text, _ in tokens])
    writer.add_token_types([kind for _, kind in tokens])
    special = gguf.SpecialVocab(folder, load_merges=True, n_vocab=size)
    special.add_special_token.setdefault("bos", False)
    special.add_to_gguf(writer, quiet=True)
