import json
import textwrap

import pytest
from click.testing import CliRunner

from openclaw.cli.main import openclaw

HARMLESS = "from openclaw import hookimpl\n@hookimpl\nasync def ingest(): ...\n"


@pytest.fixture
def package(claw):
    """Write a plugin with a manifest, by default into extensions/."""

    def write(name, source=HARMLESS, under=None, **manifest):
        (folder := (under or claw.state / "extensions") / name).mkdir(parents=True)
        (folder / "__init__.py").write_text(textwrap.dedent(source))
        manifest = {"id": name, "api": 1, "hooks": ["ingest"]} | manifest
        (folder / "plugin.json").write_text(json.dumps(manifest))
        return folder

    return write


@pytest.fixture
def found(claw):
    return lambda: {one.id: one for one in claw.config().plugins}


@pytest.fixture
def command(claw):
    """`openclaw plugins ... --json` in this process. Gives the JSON; an error raises."""

    def run(*arguments, code=0):
        arguments = ["plugins", *map(str, arguments), "--json"]
        done = CliRunner().invoke(openclaw, arguments, env=claw.env, catch_exceptions=False)
        assert done.exit_code == code, done.output
        return json.loads(done.stdout)

    return run
