import logging
import os
import sys
from unittest import mock

import pytest

from openclaw.cli.main import main


@pytest.fixture
def cli(claw, capfd, monkeypatch):
    """The real command, run in this process to save the cost of starting one."""
    log = logging.getLogger("openclaw")
    monkeypatch.chdir(claw.home)

    def run(*arguments, code=0, input=b""):
        (source := claw.home / "stdin").write_bytes(input)
        with (
            mock.patch.dict(os.environ, claw.env, clear=True),
            mock.patch.multiple(log, handlers=[], propagate=True, level=log.level),
            source.open() as stdin,
            mock.patch.multiple(sys, argv=["openclaw", *arguments], stdin=stdin),
            pytest.raises(SystemExit) as ended,
        ):
            main()
        printed = capfd.readouterr()
        assert ended.value.code == code, printed
        assert "This is a bug" not in printed.out + printed.err
        return printed

    return run
