"""The back end for Docker and Podman: one container for each command."""

import hashlib
import json
import os
import tempfile
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import trio

from openclaw import Host, hookimpl
from openclaw.services import Sandbox, Walls

from .engine import Engine
from .options import confinement, limits

SETUP_SECONDS = 900
SPARE_SECONDS = 10


class Plugin(Sandbox):
    names = ("docker", "podman")
    counts_usage = True

    def __init__(self, host: Host) -> None:
        self._host = host
        self._setting_up = trio.Lock()

    @hookimpl
    async def lifespan(self) -> AsyncIterator[Sandbox]:
        yield self

    async def check(self, walls: Walls) -> None:
        engine = Engine(self._host.config, walls.backend)
        await engine.user()
        await self._image_id(engine, walls)

    @asynccontextmanager
    async def enclose(
        self, walls: Walls, command: Sequence[str], *, folder: Path, terminal: bool
    ) -> AsyncIterator[Sequence[str]]:
        engine = Engine(self._host.config, walls.backend)
        image = await self._prepared_image(engine, walls)
        options = ["--rm", "--interactive", *(["--tty"] if terminal else []), "--init"]
        options += ["--user", await engine.user(), "--workdir", str(folder)]
        options += ["--read-only"] if self._setting(walls, "readOnlyRoot") else []
        options += [*confinement(walls), *limits(walls, self._setting(walls, "cpus"))]
        # From the inside too, so that a killed gateway leaves nothing running for ever.
        seconds = walls.seconds and walls.seconds + SPARE_SECONDS
        timed = ["timeout", "--foreground", "--signal=KILL", f"{seconds:f}", *command]
        async with self._container(engine, walls, options, image, timed) as name:
            yield [engine.program, "start", "--attach", "--interactive", name]

    @asynccontextmanager
    async def _container(
        self, engine: Engine, walls: Walls, options: list[str], image: str, command: list[str]
    ) -> AsyncIterator[str]:
        """Made and started apart: a `run` that is stopped can start its container afterwards."""
        name = f"openclaw-sandbox-{os.urandom(8).hex()}"
        try:
            # In a file, since other users can read a command line.
            with tempfile.NamedTemporaryFile("w", dir=self._host.config.data_dir("docker")) as env:
                env.writelines(f"{key}={value}\n" for key, value in walls.env.items())
                env.flush()
                named = ["--name", name, "--label", "openclaw.sandbox=1", "--env-file", env.name]
                with trio.CancelScope(shield=True):
                    await engine.run(
                        "create", "--pull", "never", *named, *options,
                        "--entrypoint", "/usr/bin/env", image, *command,
                        remedy="Check the keys under sandbox.docker.",
                    )  # fmt: skip
            yield name
        finally:
            with trio.CancelScope(shield=True):
                await engine.remove(name)

    async def _image_id(self, engine: Engine, walls: Walls) -> str:
        image = self._setting(walls, "image")
        remedy = f"Run `{engine.name} pull {image}`, or correct sandbox.docker.image."
        return await engine.run("image", "inspect", "--format", "{{.Id}}", image, remedy=remedy)

    async def _prepared_image(self, engine: Engine, walls: Walls) -> str:
        """The configured one, or a copy in which `setupCommand` has run, once for all sandboxes."""
        image = await self._image_id(engine, walls)
        if not (setup := self._setting(walls, "setupCommand")):
            return image
        setup = setup if isinstance(setup, str) else "\n".join(setup)
        recipe = json.dumps([image, setup, walls.env], sort_keys=True).encode()
        tag = f"openclaw-sandbox-setup:{hashlib.sha256(recipe).hexdigest()[:24]}"
        async with self._setting_up:
            if not await engine.run("images", "--quiet", tag, remedy="Check the engine."):
                options = ["--user", "0:0", "--network", walls.network or "none"]
                command = ["/bin/sh", "-c", setup]
                remedy = "Correct sandbox.docker.setupCommand; downloads need docker.network."
                async with self._container(engine, walls, options, image, command) as name:
                    await engine.run(
                        "start", "--attach", name, remedy=remedy, seconds=SETUP_SECONDS
                    )
                    await engine.run("commit", name, tag, remedy=remedy, seconds=SETUP_SECONDS)
        return tag

    def _setting(self, walls: Walls, key: str) -> Any:
        return self._host.config.for_agent(walls.agent, ("sandbox", "docker", key))
