"""Passages that the owner should read before installing. They are hints, and prove nothing."""

import re
from collections.abc import Iterator

from openclaw.files import decode_text

from .package import Package

_SHELL = r"(sudo +(-\w+ +)*)?((ba|z|da)?sh|python[\d.]*|node|perl|ruby|iex|powershell)\b"
_FETCH = r"\b(curl|wget|iwr|irm|invoke-webrequest)\b"
_BUNDLE = r"\.(exe|msi|dmg|pkg|deb|rpm|appimage|apk|bat|ps1|sh|zip|rar|7z|tgz|tar\.\w+)\b"
_MANAGERS = r"brew|apt(-get)?|dnf|yum|apk|pipx?|pip3|uv( tool| pip)?|npm|pnpm|yarn|bun|cargo|gem|go"
SIGNS = {
    "runs a download": (
        rf"{_FETCH}.{{0,300}}\| *{_SHELL}(?! +-m +json)"
        rf"|(\b(ba|z)?sh|eval|source)\b.{{0,8}}[$<]\( *{_FETCH}"
    ),
    "runs encoded text": rf"base64 +(-d|--decode).{{0,40}}\| *{_SHELL}|powershell.{{0,40}} -enc",
    "switches off a system check": r"xattr +-\w*[cd]|spctl +--master-disable",
    "asks for an outside installer": (
        rf"https?://[^\s/]{{1,200}}/\S{{0,300}}{_BUNDLE}"
        rf"|\b({_MANAGERS}|winget|choco|snap|clawhub) +(install|add|i) +\S|\b(npx|uvx|bunx) +\S"
        r"|\b(download|paste|copy)\b.{0,160}\b(and|then) +(run|execute|install|open)\b"
        r"|\b(run|execute|download)\b.{0,40}\b(installer|install(ation)? (script|command))"
        r"|\bpaste\b.{0,60}\b(terminal|shell)\b|\binstall\b.{0,80}https?://"
        r"|下载.{0,40}(安装|运行|执行)|(复制|粘贴).{0,30}终端|(运行|执行).{0,10}安装(脚本|程序)"
    ),
    "has invisible characters": "[\u202a-\u202e\u2066-\u2069\U000e0000-\U000e007f]",
}
PROGRAM_MARKS = (b"\x7fELF", b"MZ\x90", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")
READ_BYTES, QUOTED_CHARS = 256_000, 140


def flags(package: Package) -> Iterator[str]:
    """SKILL.md's come first. It blocks."""
    signs = {label: re.compile(sign, re.I) for label, sign in SIGNS.items()}
    for name in sorted(package.files, key=lambda name: name.lower() != "skill.md"):
        data = package.files[name].data
        if data.startswith(PROGRAM_MARKS):
            yield f"{name} is a compiled program"
        elif "\0" not in (text := decode_text(data[:READ_BYTES])[0])[:1024]:
            yield from _in_text(name, text, signs)


def _in_text(name: str, text: str, signs: dict[str, re.Pattern[str]]) -> Iterator[str]:
    lines = text.splitlines()
    for number, line in enumerate(lines, 1):
        if line.endswith(("\\", "|")):
            line = " ".join([line.removesuffix("\\"), *lines[number : number + 1]])
        for label, sign in signs.items():
            if found := sign.search(line):
                start = max(found.start() - QUOTED_CHARS // 4, 0)
                yield f"{name}:{number} {label}: {line[start : start + QUOTED_CHARS].strip()}"
                break
