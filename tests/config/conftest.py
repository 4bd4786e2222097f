import pytest
from click.testing import CliRunner

from openclaw.cli.main import openclaw


@pytest.fixture(autouse=True)
def _own_folder(claw, monkeypatch):
    monkeypatch.chdir(claw.home)  # ./.env is read


@pytest.fixture
def load(claw):
    """Write openclaw.json, and other files by stem, then read them."""

    def write_and_read(text, **others):
        for name, content in {"openclaw": text, **others}.items():
            data = content if isinstance(content, bytes) else content.encode()
            (claw.state / f"{name}.json").write_bytes(data)
        return claw.config()

    return write_and_read


@pytest.fixture
def command(claw):
    """`openclaw config ...` in this process. Gives what it printed; a failure raises."""

    def run(*arguments):
        done = CliRunner().invoke(
            openclaw, ["config", *arguments], env=claw.env, catch_exceptions=False
        )
        assert done.exit_code == 0, done.output
        return done.stdout.strip()

    return run
