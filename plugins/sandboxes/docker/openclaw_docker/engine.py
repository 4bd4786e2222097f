"""The `docker` or `podman` program."""

import logging
import os
import shutil
import subprocess

import trio

from openclaw import Config, OpenClawError

log = logging.getLogger("openclaw.docker")
SECONDS = 60
SAID_CHARACTERS = 400


class Engine:
    def __init__(self, config: Config, name: str) -> None:
        self.name, self._env = name, config.child_env()
        if not (program := shutil.which(name, path=self._env.get("PATH"))):
            raise OpenClawError(f"{name} is not installed. Install it, or change sandbox.backend.")
        self.program = program

    async def run(self, *arguments: str, remedy: str, seconds: float = SECONDS) -> str:
        said = f"no answer in {seconds:g} s"
        with trio.move_on_after(seconds):
            done = await trio.run_process(
                [self.program, *arguments],
                stdin=subprocess.DEVNULL,
                capture_stdout=True,
                capture_stderr=True,
                env=self._env,
                check=False,
            )
            if done.returncode == 0:
                return done.stdout.decode(errors="replace").strip()
            said = " ".join(done.stderr.decode(errors="replace").split())[-SAID_CHARACTERS:]
            said = said.rstrip(".") or f"exit code {done.returncode}"
        raise OpenClawError(f"`{self.name} {arguments[0]}` failed: {said}. {remedy}")

    async def user(self) -> str:
        """Who we are inside a container: to a rootless engine, that is root."""
        remedy = f"Start {self.name}, and let this user use it."
        facts = "".join((await self.run("info", "--format", "{{json .}}", remedy=remedy)).split())
        is_rootless = "name=rootless" in facts or '"rootless":true' in facts
        return "0:0" if is_rootless else f"{os.geteuid()}:{os.getegid()}"

    async def remove(self, container: str) -> None:
        at_once = ["--time", "0"] if self.name == "podman" else []
        remedy = f"Run `{self.name} rm --force {container}`."
        try:
            await self.run("rm", "--force", "--volumes", *at_once, container, remedy=remedy)
        except OpenClawError as error:
            # One that ended by itself is gone, or going.
            if not any(sign in str(error).lower() for sign in ("no such", "already in progress")):
                log.warning("A container may still be running. %s", error)
