"""A gateway for as long as onboarding lasts, and the service that takes over from it."""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from typing import Self

import click

from openclaw import OpenClawError
from openclaw.cli import chosen_profile
from openclaw.kit.cli import command_json
from openclaw.kit.client import local_gateway

from .screen import done, fresh_config, say

START_SECONDS, OWN_STOP_SECONDS = 90, 5


class TemporaryGateway:
    """A child in this process group, so that Ctrl-C and a closed terminal end it too."""

    def __init__(self) -> None:
        self._child: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Self:
        self._output = tempfile.TemporaryFile()
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind and issubclass(kind, KeyboardInterrupt | click.Abort):
            self.let_finish()
        self.stop()
        self._output.close()

    @property
    def is_ours(self) -> bool:
        return self._child is not None

    def start(self) -> None:
        """Unless one runs already, which picks the new config up by itself."""
        config = fresh_config()
        if local_gateway(config):
            return
        profile = ["--profile", name] if (name := chosen_profile()) else []
        self._child = subprocess.Popen(
            [sys.executable, "-P", "-m", "openclaw", *profile, "gateway"],
            stdin=subprocess.DEVNULL,
            stdout=self._output,
            stderr=self._output,
        )
        give_up = time.monotonic() + START_SECONDS
        while not local_gateway(config):
            if self._child.poll() is not None or time.monotonic() > give_up:
                raise self._failure("did not start")
            time.sleep(0.05)

    def wait(self) -> None:
        if self._child and self._child.wait():
            raise self._failure("has stopped")

    def let_finish(self) -> None:
        """It has had Ctrl-C too, and a second signal would cut its work short."""
        if self._child:
            with suppress(subprocess.TimeoutExpired):
                self._child.wait(OWN_STOP_SECONDS)

    def stop(self) -> None:
        if child := self._child:
            child.terminate()
            child.wait()
            self._child = None

    def _failure(self, what: str) -> OpenClawError:
        self.stop()
        self._output.seek(0)
        lines = self._output.read().decode(errors="replace").strip().splitlines()
        cause = lines[-1].removeprefix("error: ") if lines else "See: openclaw doctor"
        return OpenClawError(f"The gateway {what}. {cause}")


def service_is_offered() -> bool:
    plugins = fresh_config().plugins
    return any(f.enabled and "gateway install" in f.manifest.get("commands", ()) for f in plugins)


def install_service() -> None:
    result = command_json("gateway", "install")
    for warning in result["warnings"]:
        say(warning, "yellow")
    done(result["message"])
