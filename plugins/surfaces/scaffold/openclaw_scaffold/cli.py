import shlex
import sys
from importlib.util import find_spec
from pathlib import Path

import click

from openclaw.cli import json_option, load_config, show
from openclaw.files import expand_home

from . import naming, writing

DESCRIPTIONS = {
    "channel": "Connects OpenClaw to {title}.",
    "provider": "Calls the models of {title}.",
    "tool": "Lets the agent keep checklists.",
    "memory": "Searches the agent's notes by keyword.",
    "sandbox": "Runs sandboxed commands in Linux namespaces.",
    "skills": "Teaches the agent to count the words in files.",
}


@click.command()
@click.argument("name")
@click.option("--kind", type=click.Choice(list(DESCRIPTIONS)), required=True, help="What it is.")
@click.option(
    "--dir", "folder", type=click.Path(path_type=Path), help="A new or empty folder. Default: NAME."
)
@json_option
def new(name: str, kind: str, folder: Path | None) -> None:
    """Write a plugin package that works as it is, with tests."""
    naming.check(name, load_config())
    fields = naming.spellings(name)
    files = writing.render(kind, fields | {"description": DESCRIPTIONS[kind].format(**fields)})
    folder = expand_home(folder or name).absolute()
    writing.write(folder, files)
    steps = [shlex.join(words) for words in _next_steps(folder)]
    lines = [f'Wrote the {kind} plugin "{name}" to {folder}', *(f"  {path}" for path in files)]
    lines += ["", "Next:", *(f"  {step}" for step in steps), "", "README.md says what to change."]
    data = {"id": name, "kind": kind, "path": folder, "files": list(files), "next": steps}
    show({"ok": True} | data, "\n".join(lines))


def _next_steps(folder: Path) -> list[list[str]]:
    """The tests must run where we are installed, which may be an environment of pipx's or uv's."""
    python, steps = sys.executable, [["cd", str(folder)]]
    if not find_spec("pytest_trio"):
        pip, uv = [python, "-m", "pip", "install"], ["uv", "pip", "install", "--python", python]
        steps.append([*(pip if find_spec("pip") else uv), "pytest", "pytest-trio"])
    return [
        *steps,
        [python, "-m", "pytest"],
        ["openclaw", "plugins", "install", ".", "--link"],
        ["openclaw", "plugins", "doctor"],
    ]
