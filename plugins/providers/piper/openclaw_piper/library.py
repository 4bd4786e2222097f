"""The voices that are on this computer."""

import re
from importlib.util import find_spec
from pathlib import Path

from openclaw import Config, OpenClawError

USUAL, USUAL_CHINESE = "en_US-ljspeech-medium", "zh_CN-huayan-medium"
NAME = re.compile(r"(?P<locale>(?P<language>[a-z]{2,3})_[A-Z]{2})-(?P<who>\w+)-(?P<quality>\w+)")
HAN, KANA = r"[\u3400-\u9fff]", r"[\u3040-\u30ff]"  # slow to compile


def require_extra() -> None:
    if find_spec("piper") is None:  # this runs none of it
        raise OpenClawError('piper is not installed. Run `pip install ".[voice]"` in the clone')


def folder(config: Config) -> Path:
    return config.state_dir / "python" / "voices"


def parts_of(name: str) -> re.Match[str]:
    if found := NAME.fullmatch(name):
        return found
    raise OpenClawError(
        f'"{name}" is no name of a voice. Give one like {USUAL}, from '
        "huggingface.co/rhasspy/piper-voices"
    )


def files_of(model: Path) -> tuple[Path, Path]:
    return model, model.with_name(f"{model.name}.json")


def downloaded(config: Config) -> list[Path]:
    """The one that was pulled first comes first."""
    if not folder(config).is_dir():
        return []
    return sorted(folder(config).glob("*.onnx"), key=lambda model: model.stat().st_mtime_ns)


def named(config: Config, name: str) -> Path:
    """One that was pulled, or one that the user keeps elsewhere."""
    if name.startswith(("/", "~", ".")):
        for file in files_of(model := config.resolve_path(name)):
            if not file.is_file():
                raise OpenClawError(f"there is no file {file}. Name a piper voice's .onnx file")
    elif not (model := folder(config) / f"{parts_of(name)[0]}.onnx").is_file():
        raise OpenClawError(f"{name} is not downloaded yet. Run: openclaw piper pull {name}")
    return model


def suiting(config: Config, text: str) -> Path:
    """A voice of another language would say "Chinese letter" for each character."""
    models = downloaded(config)
    is_chinese = 4 * len(re.findall(HAN, text)) > len(text) and not re.search(KANA, text)
    fitting = [model for model in models if model.name.startswith("zh_") == is_chinese]
    if is_chinese and not fitting:
        raise OpenClawError(f"it has no Chinese voice. Run: openclaw piper pull {USUAL_CHINESE}")
    if not models:
        raise OpenClawError("it has no voice yet. Run: openclaw piper pull")
    return (fitting or models)[0]
