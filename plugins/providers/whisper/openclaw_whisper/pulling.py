"""Downloads a model from Hugging Face. A model's folder appears only when it is whole."""

import shutil
import tempfile
from pathlib import Path

from huggingface_hub import hf_hub_download, snapshot_download

from openclaw import Config, OpenClawError
from openclaw.errors import describe

from . import library


def pull(config: Config, name: str, folder: Path) -> str:
    """Gives the repository that it came from."""
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".pulling-") as scratch:
        (draft := Path(scratch, name)).mkdir()
        source = _ready_made(config, name, draft) or _converted(config, name, draft)
        shutil.rmtree(folder, ignore_errors=True)
        draft.rename(folder)
    return source


def _ready_made(config: Config, name: str, target: Path) -> str | None:
    repository = f"Systran/faster-whisper-{name}"
    try:
        snapshot = snapshot_download(
            repository,
            allow_patterns=["*.json", "*.txt", "model.bin"],
            endpoint=config.env.get("HF_ENDPOINT"),
            token=config.env.get("HF_TOKEN"),
        )
    except Exception:  # a mirror may lack it; a failing network is reported by the next step
        return None
    if not library.is_whole(Path(snapshot)):
        return None
    shutil.copytree(snapshot, target, dirs_exist_ok=True)
    return repository


def _converted(config: Config, name: str, target: Path) -> str:
    from .convert import SOURCE_FILES, convert

    repository = f"openai/whisper-{name}"
    endpoint, token = config.env.get("HF_ENDPOINT"), config.env.get("HF_TOKEN")
    try:
        files = [
            hf_hub_download(repository, file, endpoint=endpoint, token=token)
            for file in SOURCE_FILES
        ]
    except Exception as error:  # the kinds differ between its releases
        raise OpenClawError(
            f"{repository} could not be downloaded ({describe(error)[:200]}). "
            f"Check the connection and HF_ENDPOINT, then run: openclaw speech pull {name}"
        ) from error
    convert(Path(files[0]).parent, target)
    return repository
