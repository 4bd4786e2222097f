"""The models on this computer: `<root>/<owner>/<repository>/<QUANT>/*.gguf`.

A pull works in the same layout under `<root>/.partial`, and ends by renaming one folder.
"""

import fcntl
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from openclaw import Config, OpenClawError
from openclaw.files import expand_home

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
DEFAULT_ID = "default"
"""`local/default` is the model that was pulled first."""
WORD = r"[A-Za-z0-9_][A-Za-z0-9_.+-]*"
_BEFORE_NAME = r"(?:local/|(?:https://)?(?:huggingface|hf)\.co/)?"


@dataclass(frozen=True)
class Name:
    repository: str
    quant: str | None = None

    @classmethod
    def parse(cls, text: str) -> "Name":
        match = re.fullmatch(rf"{_BEFORE_NAME}({WORD}/{WORD})(?::({WORD}))?/?", text.strip())
        if not match:
            raise OpenClawError(
                f'"{text}" is not a Hugging Face name. Write owner/repository or '
                f"owner/repository:QUANT, such as {DEFAULT_MODEL}."
            )
        return cls(match[1], match[2] and match[2].upper())

    def covers(self, other: "Name") -> bool:
        same_repository = self.repository.lower() == other.repository.lower()
        return same_repository and self.quant in (None, other.quant)

    def __str__(self) -> str:
        return f"{self.repository}:{self.quant}" if self.quant else self.repository


@dataclass(frozen=True)
class Stored:
    name: Name
    folder: Path

    @property
    def file(self) -> Path:
        """llama.cpp is given the first file of a split model, and finds the others."""
        return min(self.folder.glob("*.gguf"))

    @property
    def size(self) -> int:
        return sum(file.stat().st_size for file in self.folder.rglob("*") if file.is_file())


def library_of(config: Config) -> "Library":
    folder = config.settings("local").get("folder")
    return Library(config.resolve_path(folder) if folder else config.data_dir("models"))


def is_path(model_id: str) -> bool:
    return model_id.lower().endswith(".gguf") or model_id.startswith(("/", "~", "."))


def readable_size(size: int) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.1f} MB"


class Library:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.partial = root / ".partial"

    def pulled(self) -> list[Stored]:
        """Oldest first, so that a new pull never changes what a name already means."""
        whole = [model for model in _under(self.root) if any(model.folder.glob("*.gguf"))]
        return sorted(whole, key=lambda model: model.file.stat().st_mtime)

    def unfinished(self) -> list[Stored]:
        return _under(self.partial)

    def find(self, name: Name) -> Stored | None:
        return next((model for model in self.pulled() if name.covers(model.name)), None)

    def locate(self, model_id: str) -> Path:
        """The file that `local/<model_id>` means."""
        if is_path(model_id):
            if not (file := expand_home(model_id).absolute()).is_file():
                raise OpenClawError(f"There is no file {file}. Give the path of a GGUF file.")
            return file
        if model_id == DEFAULT_ID:
            if pulled := self.pulled():
                return pulled[0].file
            raise OpenClawError("No model is on this computer. Download one: openclaw local pull")
        if model := self.find(Name.parse(model_id)):
            return model.file
        raise OpenClawError(
            f"{model_id} is not on this computer. Download it: openclaw local pull {model_id}"
        )

    @contextmanager
    def changing(self, name: Name) -> Iterator[None]:
        """Keeps other processes off this repository, and explains a disk that refuses."""
        lock = self.root / ".locks" / name.repository.lower().replace("/", "--")
        try:
            lock.parent.mkdir(parents=True, exist_ok=True)
            with lock.open("w") as held:
                fcntl.flock(held, fcntl.LOCK_EX | fcntl.LOCK_NB)
                yield
        except BlockingIOError as error:
            raise OpenClawError(
                f"Another process is pulling {name.repository}. Wait for it, or stop it."
            ) from error
        except OSError as error:
            raise OpenClawError(
                f"Cannot write to {self.root}: {error.strerror or error}. Mend that and try again, "
                "or set plugins.entries.local.config.folder to another place."
            ) from error

    def delete(self, folder: Path) -> None:
        shutil.rmtree(folder)
        with suppress(OSError):  # they stay while they hold another model
            folder.parent.rmdir()
            folder.parent.parent.rmdir()


def _under(root: Path) -> list[Stored]:
    return [
        Stored(Name(folder.parent.relative_to(root).as_posix(), folder.name), folder)
        for folder in sorted(root.glob("[!.]*/*/*"))
        if folder.is_dir()
    ]
