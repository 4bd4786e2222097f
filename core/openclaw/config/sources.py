"""Where the configuration comes from: files, their `$include`s, and the environment."""

import io
import os
import re
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from openclaw.config import syntax
from openclaw.config.hiding import SECRET_NAME
from openclaw.config.keys import Keys, children, join, merge
from openclaw.errors import ConfigError
from openclaw.files import decode_text, expand_home

if TYPE_CHECKING:
    from dotenv.parser import Binding

MAX_FILE_BYTES, MAX_INCLUDE_DEPTH = 2_000_000, 10
MAX_INCLUDES, MAX_TOTAL_CHARS = 1000, 10_000_000
VARIABLE = re.compile(r"\$(\$?)\{([A-Z_][A-Z0-9_]*)\}")
_NAME = re.compile(r"[\w.-]+", re.ASCII)
# An agent may be able to write ./.env, so that file cannot give keys or redirect traffic.
_NOT_FROM_CWD = re.compile(
    r"^(OPENCLAW|AWS|AZURE|GOOGLE|GCLOUD|CLOUDSDK|VERTEX|VERTEXAI|HF)_"
    r"|(CREDENTIALS?|_ENDPOINT|_URL|_BASE|_HOST|_PROXY)(_|$)|" + SECRET_NAME.pattern,
    re.I,
)


class Unset(str):
    """A string that still holds a `${VAR}`, because the variable is not set."""

    complaint: str


def locate(environ: Mapping[str, str], profile: str | None) -> tuple[str, Path, Path, Path]:
    """The profile, the home folder, the state folder and the config file. Nothing is read."""
    profile = profile or environ.get("OPENCLAW_PROFILE") or "default"
    if not re.fullmatch(r"[\w-]+", profile):
        raise ConfigError(f'"{profile}" cannot name a profile. Use letters, digits, - and _.')
    home = Path(environ.get("HOME") or Path.home())
    usual = "~/.openclaw" if profile == "default" else f"~/.openclaw-{profile}"
    state = expand_home(environ.get("OPENCLAW_STATE_DIR") or usual, home).absolute()
    file = environ.get("OPENCLAW_CONFIG_PATH") or str(state / "openclaw.json")
    return profile, home, state, expand_home(file, home).absolute()


def read_text(file: Path) -> tuple[str, str]:
    try:
        with file.open("rb") as opened:
            data = opened.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise ConfigError(
            f"Cannot read {file}: {error.strerror}. Check its path and mode."
        ) from None
    if len(data) > MAX_FILE_BYTES:
        raise ConfigError(f"{file} is larger than 2 MB. Split it with $include.")
    return decode_text(data)


class Reader:
    """Reads a config file with all that it includes."""

    def __init__(self, path: Path, environ: Mapping[str, str]) -> None:
        extra = environ.get("OPENCLAW_INCLUDE_ROOTS", "").split(os.pathsep)
        roots = [path.parent, path.resolve().parent, *(Path(root) for root in extra if root)]
        self._roots = [root.resolve() for root in roots]
        self.doubts: list[tuple[Keys, str]] = []
        """Warnings about how the files are written."""
        self.mounts: list[tuple[Keys, Path]] = []
        """Each file with the path at which it stands, strongest first."""
        self.replacements: dict[Path, tuple[str, str]] = {}
        """Texts, with their encodings, to read in place of files."""
        self._chars = 0

    def read(self, file: Path, at: Keys = (), chain: tuple[Path, ...] = ()) -> Any:
        text, encoding = self.replacements.get(file) or read_text(file)
        self._chars += len(text)
        if len(self.mounts) > MAX_INCLUDES or self._chars > MAX_TOTAL_CHARS:
            raise ConfigError(
                f"{file}: the includes come to more than {MAX_INCLUDES} files or 10 MB, counting "
                "a file each time that it is named. Include fewer."
            )
        data = syntax.parse(text, file)
        self.mounts.append((at, file))
        if not encoding.startswith("utf"):
            guess = f"{file} is not UTF-8, and was read as {encoding}, which is a guess."
            self.doubts.append((at, f"{guess} Save it as UTF-8."))
        for keys in syntax.duplicates(syntax.outline(text), at) if data else ():
            self.doubts.append((keys, f"{join(keys)} is written twice; the last one counts."))
        return self._resolve(data, at, (*chain, file))

    def _resolve(self, node: Any, at: Keys, chain: tuple[Path, ...]) -> Any:
        if len(at) > syntax.MAX_NESTING:
            raise ConfigError(
                f"{chain[-1]}: {join(at)} is nested more than {syntax.MAX_NESTING} deep. "
                "Flatten it."
            )
        if isinstance(node, list):
            return [self._resolve(item, (*at, key), chain) for key, item in children(node)]
        if isinstance(node, int | float) and not abs(node) <= sys.float_info.max:
            raise ConfigError(f"{chain[-1]}: {join(at)} is not a finite number. Write one.")
        if not isinstance(node, dict):
            return node
        kept = {k: v for k, v in node.items() if k != "$include" and v is not None}
        result = {key: self._resolve(item, (*at, key), chain) for key, item in kept.items()}
        names = node.get("$include", [])
        for name in reversed(names if isinstance(names, list) else [names]):
            included = self.read(self._included(name, chain), at, chain)
            result = merge(included, result) if result else included
        return result

    def _included(self, name: object, chain: tuple[Path, ...]) -> Path:
        where = f"$include in {chain[-1]}"
        if not isinstance(name, str) or "\0" in name:
            raise ConfigError(f"{where} must be a file name or a list of them.")
        file = Path(os.path.realpath(chain[-1].parent / name))  # `resolve` raises at a link loop
        if not any(file.is_relative_to(root) for root in self._roots):
            raise ConfigError(
                f"{where}: {file} is outside the config folder. "
                "Move it there, or name its folder in OPENCLAW_INCLUDE_ROOTS."
            )
        if file in (earlier.resolve() for earlier in chain):
            raise ConfigError(f"{where}: {file} includes itself. Remove one of the includes.")
        if len(chain) > MAX_INCLUDE_DEPTH:
            raise ConfigError(f"{where}: includes are nested more than 10 deep. Flatten them.")
        return file


def dotenv(file: Path) -> dict[str, str]:
    named = {line.key: line.value for line in _dotenv_lines(file)}
    return {name: value for name, value in named.items() if name and value}


def dotenv_doubts(file: Path) -> Iterator[str]:
    """No line is quoted: it may hold a secret."""
    for line in _dotenv_lines(file):
        text = line.original.string
        number = line.original.line + text[: len(text) - len(text.lstrip())].count("\n")
        if line.error or (line.key and not (line.value is not None and _NAME.fullmatch(line.key))):
            yield f"{file}:{number} is ignored. Write it as NAME=value, and close any quote."
        elif line.value and line.value[0] in "“”‘’„" and line.value[-1] in "“”‘’":
            yield f"{file}:{number} has curly quotes, which count as text. Use straight ones."


def _dotenv_lines(file: Path) -> Iterator["Binding"]:
    if file.is_file():
        from dotenv.parser import parse_stream

        text = read_text(file)[0].removeprefix("\ufeff")
        yield from parse_stream(io.StringIO(text, newline=None))


def cwd_dotenv() -> dict[str, str]:
    try:
        return {k: v for k, v in dotenv(Path(".env")).items() if not _NOT_FROM_CWD.search(k)}
    except ConfigError:
        return {}  # another project's file is no reason to stop


def login_shell(environ: Mapping[str, str], timeout_ms: object) -> dict[str, str]:
    import subprocess

    command = [environ.get("SHELL", "/bin/sh"), "-l", "-c", r"printf '\0'; env -0"]
    seconds = timeout_ms / 1000 if isinstance(timeout_ms, int | float) and timeout_ms > 0 else 15
    try:
        done = subprocess.run(
            command, env=environ, stdin=subprocess.DEVNULL, capture_output=True, timeout=seconds
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise ConfigError(f"The login shell failed: {error}. Turn env.shellEnv off.") from None
    return dict(
        line.split("=", 1) for line in os.fsdecode(done.stdout).split("\0")[1:] if "=" in line
    )


def expand(node: Any, env: Mapping[str, str], at: Keys = ()) -> Any:
    """Fill in each `${VAR}`."""
    if isinstance(node, list):
        return [expand(item, env, (*at, key)) for key, item in children(node)]
    if isinstance(node, dict):
        return {key: expand(item, env, (*at, key)) for key, item in node.items()}
    if isinstance(node, float) and node.is_integer() and abs(node) < 2**53:
        return int(node)  # a schema takes 8080.0 for an integer, but Python does not
    if not isinstance(node, str):
        return node
    text = VARIABLE.sub(lambda m: m[0][1:] if m[1] else env.get(m[2]) or m[0], node)
    if missing := [
        name for escape, name in VARIABLE.findall(node) if not (escape or env.get(name))
    ]:
        text = Unset(text)
        text.complaint = (
            f"{join(at)} needs {missing[0]}, which is not set. "
            "Export it or put it in the state folder's .env."
        )
    return text
