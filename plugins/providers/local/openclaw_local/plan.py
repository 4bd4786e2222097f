"""Decides which of a repository's files to download, and whether to convert them."""

import re
from dataclasses import dataclass

from openclaw import OpenClawError

from .hub import RemoteFile
from .library import WORD, Name

_PREFERRED = ("Q4_K_M", "Q4_0", "Q4_K_S", "Q5_K_M", "Q6_K", "Q8_0")
# What the gguf library can write, with the bits that a weight then takes.
_CONVERTIBLE = {"Q4_0": 4.5, "Q4_1": 5, "Q5_0": 5.5, "Q5_1": 6, "Q8_0": 8.5, "F16": 16}
_REQUIRED = {"config.json", "tokenizer.json"}
_DESCRIPTIONS = {*_REQUIRED, "tokenizer_config.json", "chat_template.jinja"}
_QUANT_IN_NAME = re.compile(r"(?:^|[-._])((?:[IT]?Q\d|B?F(?:16|32)|MXFP4)\w*)$")
_SHARD = r"(?:-\d{5}-of-\d{5})?"


@dataclass(frozen=True)
class Plan:
    quant: str
    weights: list[RemoteFile]
    descriptions: list[RemoteFile]
    """What a conversion needs besides the weights. Empty when they are GGUF already."""

    @property
    def download_size(self) -> int:
        return sum(file.size for file in self.weights + self.descriptions)

    @property
    def space_needed(self) -> int:
        if not self.descriptions:
            return self.download_size
        # One bit more for the embeddings, which keep a finer format.
        return int(self.download_size * (1 + (_CONVERTIBLE[self.quant] + 1) / 16))


def plan_for(name: Name, files: list[RemoteFile]) -> Plan:
    files = [file for file in files if re.fullmatch(WORD, file.name)]
    if ready := _gguf_by_quant(files):
        choices = [name.quant] if name.quant else [*_PREFERRED, *(ready if len(ready) == 1 else ())]
        if quant := next((choice for choice in choices if choice in ready), None):
            return Plan(quant, ready[quant], [])
        raise _choose_among(name, sorted(ready))
    weights = [file for file in files if re.fullmatch(rf"model{_SHARD}\.safetensors", file.path)]
    descriptions = [file for file in files if file.path in _DESCRIPTIONS]
    if not weights or not {file.path for file in descriptions} >= _REQUIRED:
        raise OpenClawError(
            f"{name.repository} has neither GGUF files nor model.safetensors with config.json and "
            "tokenizer.json. Pull a GGUF repository of this model instead."
        )
    if name.quant and name.quant not in _CONVERTIBLE:
        raise _choose_among(name, list(_CONVERTIBLE))
    return Plan(name.quant or "Q4_0", weights, descriptions)


def _choose_among(name: Name, quants: list[str]) -> OpenClawError:
    fault = f"cannot be had as {name.quant}" if name.quant else "comes in several forms"
    return OpenClawError(
        f"{name.repository} {fault}. Pull {name.repository}:QUANT with one of {', '.join(quants)}."
    )


def _gguf_by_quant(files: list[RemoteFile]) -> dict[str, list[RemoteFile]]:
    models: dict[str, list[RemoteFile]] = {}
    for file in files:
        match = re.fullmatch(rf"(.+?){_SHARD}\.gguf", file.path)
        if match and not re.search("mmproj|imatrix", file.name):  # these are not models
            models.setdefault(match[1], []).append(file)
    # A model that is published both whole and split is needed only once.
    for stem, parts in models.items():
        models[stem] = [part for part in parts if part.path == f"{stem}.gguf"] or parts
    long = {stem: re.sub(r"[^A-Z0-9_.+-]", "_", stem.upper()).lstrip(".+-") for stem in models}
    short = {stem: m[1] if (m := _QUANT_IN_NAME.search(s)) else s for stem, s in long.items()}
    taken = list(short.values())
    return {
        short[stem] if taken.count(short[stem]) == 1 else long[stem]: parts
        for stem, parts in models.items()
    }
