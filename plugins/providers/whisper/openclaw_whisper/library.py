"""The speech models that are on this computer."""

from importlib.util import find_spec
from pathlib import Path

from openclaw import Config, OpenClawError
from openclaw.errors import did_you_mean

NAMES = (
    "tiny", "tiny.en", "base", "base.en", "small", "small.en", "medium", "medium.en", "large-v3",
)  # fmt: skip
"""Each is more exact than those before it."""
USUAL = "small"
NEEDED = ("model.bin", "tokenizer.json")  # without its tokenizer, faster-whisper would fetch one


def require_extra() -> None:
    if find_spec("faster_whisper") is None:
        raise OpenClawError(
            'faster-whisper is not installed. Run `pip install ".[speech]"` in the clone'
        )


def folder_of(config: Config, name: str) -> Path:
    if name not in NAMES:
        raise OpenClawError(
            f'There is no speech model "{name}".{did_you_mean(name, [*NAMES])} '
            f"Pick one of: {', '.join(NAMES)}."
        )
    return config.data_dir("speech") / name


def is_whole(folder: Path) -> bool:
    return all((folder / file).is_file() for file in NEEDED)


def downloaded(config: Config) -> list[str]:
    return [name for name in NAMES if is_whole(folder_of(config, name))]


def best(config: Config) -> str | None:
    return next(reversed(downloaded(config)), None)


def ready(config: Config, name: str) -> Path:
    """The folder of a model that was pulled, or of one that the user keeps elsewhere."""
    if name.startswith(("/", "~", ".")):
        if not is_whole(folder := config.resolve_path(name)):
            raise OpenClawError(
                f"{folder} lacks {' or '.join(NEEDED)}. Name a faster-whisper model's folder"
            )
    elif not is_whole(folder := folder_of(config, name)):
        raise OpenClawError(f"{name} is not downloaded yet. Run: openclaw speech pull {name}")
    return folder
