"""Reads safetensors files as numpy arrays. The safetensors library needs torch for bfloat16."""

import json
import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

_STORED_AS = {"BF16": "<u2", "F16": "<f2", "F32": "<f4"}


@dataclass(frozen=True)
class Tensor:
    name: str
    shape: tuple[int, ...]
    dtype: str
    file: Path
    offset: int

    def load(self) -> NDArray[np.float32]:
        raw = np.fromfile(
            self.file, _STORED_AS[self.dtype], count=math.prod(self.shape), offset=self.offset
        )
        if self.dtype == "BF16":  # the upper half of a float32
            raw = (raw.astype("<u4") << 16).view("<f4")
        return raw.astype(np.float32, copy=False).reshape(self.shape)


def tensors_in(file: Path) -> list[Tensor]:
    with file.open("rb") as stream:
        length = int.from_bytes(stream.read(8), "little")
        if not 0 < length < file.stat().st_size:
            raise ValueError(f"{file.name} is not a safetensors file")
        header = json.loads(stream.read(length))
    header.pop("__metadata__", None)
    tensors = []
    for name, entry in header.items():
        if entry["dtype"] not in _STORED_AS:
            raise ValueError(f"its weights are stored as {entry['dtype']}, not BF16, F16 or F32")
        offset = 8 + length + entry["data_offsets"][0]
        tensors.append(Tensor(name, tuple(entry["shape"]), entry["dtype"], file, offset))
    return tensors
