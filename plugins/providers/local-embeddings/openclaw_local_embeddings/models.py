"""Finds, downloads and runs models. One is a folder, or a repository in Hugging Face's cache."""

import threading
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import trio

from openclaw import Host, OpenClawError
from openclaw.errors import describe
from openclaw.files import expand_home

if TYPE_CHECKING:
    from .bert import Bert

T = TypeVar("T")
NEEDED = ("config.json", "tokenizer.json", "model.safetensors")
POOLING = "1_Pooling/config.json"


class Models:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._loaded: dict[str, Bert] = {}
        self._loading = threading.Lock()

    async def each(
        self, name: str, texts: Sequence[str], work: Callable[["Bert", str], T]
    ) -> list[T]:
        def one(text: str) -> T:
            try:
                return work(self._load(name), text)
            except OpenClawError:
                raise
            except Exception as error:  # tokenizers raises no narrower kind
                raise OpenClawError(
                    f"{name} cannot be run ({describe(error)}). Name a BERT model with "
                    f"safetensors weights, or download it again after deleting {self._folder(name)}"
                ) from error

        return [await trio.to_thread.run_sync(one, text, abandon_on_cancel=True) for text in texts]

    async def download(self, name: str) -> None:
        await trio.to_thread.run_sync(self._download, name, abandon_on_cancel=True)

    def _load(self, name: str) -> "Bert":
        with self._loading:
            if name not in self._loaded:
                _require("numpy", "tokenizers")
                if not (folder := self._folder(name)):
                    raise OpenClawError("it is not downloaded yet. Run: openclaw memory index")
                from .bert import Bert

                self._loaded[name] = Bert(folder)
            return self._loaded[name]

    def _folder(self, name: str) -> Path | None:
        """None for a repository that is not all here. It does not use the network."""
        if name.startswith(("/", "~", ".")):
            folder = self._host.config.resolve_path(name)
            if missing := _missing(folder):
                raise OpenClawError(f"{folder} has no {missing}. Name a model's folder")
            return folder
        repository = self._cache() / f"models--{name.replace('/', '--')}"
        if not (main := repository / "refs/main").exists():
            return None
        folder = repository / "snapshots" / main.read_text("ascii").strip()
        return None if _missing(folder) else folder

    def _cache(self) -> Path:
        config = self._host.config
        caches = Path(config.env.get("XDG_CACHE_HOME") or config.home / ".cache")
        home = Path(config.env.get("HF_HOME") or caches / "huggingface")
        return expand_home(config.env.get("HF_HUB_CACHE") or home / "hub", config.home)

    def _download(self, name: str) -> None:
        if self._folder(name):
            return
        _require("huggingface_hub")
        from huggingface_hub import hf_hub_download
        from huggingface_hub.errors import RemoteEntryNotFoundError

        env = self._host.config.env
        for file in (POOLING, *NEEDED):
            try:
                hf_hub_download(
                    name,
                    file,
                    cache_dir=self._cache(),
                    endpoint=env.get("HF_ENDPOINT"),
                    token=env.get("HF_TOKEN"),
                )
            except Exception as error:  # the kinds differ between its releases
                if file != POOLING or not isinstance(error, RemoteEntryNotFoundError):
                    raise OpenClawError(
                        f"{name} could not be downloaded ({describe(error)[:200]}). "
                        "Check its name and the connection, then run: openclaw memory index"
                    ) from error


def _missing(folder: Path) -> str | None:
    return next((file for file in NEEDED if not (folder / file).is_file()), None)


def _require(*packages: str) -> None:
    if missing := [package for package in packages if find_spec(package) is None]:
        raise OpenClawError(
            f"local embeddings need {' and '.join(missing)}. "
            'Run `pip install ".[embeddings]"` in the clone'
        )
