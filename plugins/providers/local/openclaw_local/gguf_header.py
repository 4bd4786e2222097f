"""Reads the few facts that we need from a GGUF file.

`gguf.GGUFReader` makes an array of every token in the vocabulary, which takes seconds.
"""

import struct
from dataclasses import dataclass
from io import SEEK_CUR
from pathlib import Path
from typing import Any, BinaryIO

from openclaw import OpenClawError

_STRING, _ARRAY = 8, 9
_NUMBERS = dict(zip((0, 1, 2, 3, 4, 5, 6, 7, 10, 11, 12), "BbHhIif?Qqd", strict=True))
_LONGEST_STRING = 1 << 26


@dataclass(frozen=True)
class Header:
    context_length: int | None
    chat_template: str
    tool_template: str
    """A second template, which some models ship for conversations with tools."""
    is_tiny: bool
    """It has fewer than about two billion weights."""


def read_header(file: Path) -> Header:
    try:
        with file.open("rb") as stream:
            if stream.read(4) != b"GGUF":
                raise ValueError("no GGUF signature")
            _version, _tensors, count = struct.unpack("<IQQ", stream.read(20))
            facts = {_string(stream): _value(stream, _number(stream, "I")) for _ in range(count)}
    except OSError as error:
        raise OpenClawError(f"Cannot read {file}: {error.strerror}. Check the path.") from error
    except (ValueError, KeyError, struct.error, RecursionError) as error:
        raise OpenClawError(f"{file} is damaged or is not a GGUF file. Get it again.") from error
    shape = {key.removeprefix(f"{facts.get('general.architecture')}."): facts[key] for key in facts}
    # A transformer block has about 12 weights for each pair of dimensions.
    weights = 12 * (shape.get("block_count") or 0) * (shape.get("embedding_length") or 0) ** 2
    return Header(
        shape.get("context_length"),
        facts.get("tokenizer.chat_template") or "",
        facts.get("tokenizer.chat_template.tool_use") or "",
        weights < 2e9,
    )


def _number(stream: BinaryIO, code: str) -> Any:
    return struct.unpack(f"<{code}", stream.read(struct.calcsize(f"<{code}")))[0]


def _string(stream: BinaryIO) -> str:
    if (length := _number(stream, "Q")) > _LONGEST_STRING:
        raise ValueError("impossible length")
    return stream.read(length).decode(errors="replace")


def _value(stream: BinaryIO, kind: int) -> Any:
    """Arrays are passed over."""
    if kind == _STRING:
        return _string(stream)
    if kind != _ARRAY:
        return _number(stream, _NUMBERS[kind])
    kind, count = struct.unpack("<IQ", stream.read(12))
    if kind in _NUMBERS:
        stream.seek(count * struct.calcsize(f"<{_NUMBERS[kind]}"), SEEK_CUR)
    else:
        for _ in range(count):
            _value(stream, kind)
    return None
