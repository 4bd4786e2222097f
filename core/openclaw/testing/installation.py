"""A throwaway installation: a home folder, with a real host or the real command on top of it."""

import inspect
import json
import os
import subprocess
import sys
import textwrap
import time
import uuid
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import trio

from openclaw import (
    Chat,
    Config,
    Host,
    Message,
    OpenClawError,
    Options,
    Outcome,
    Part,
    Receipt,
    Sender,
    hookimpl,
)
from openclaw.config.keys import split
from openclaw.testing.clock import VirtualClock
from openclaw.testing.model import ModelServer, ScriptedModel


async def until(condition: Callable[[], Any], seconds: float = 60) -> Any:
    """Wait for a function, sync or async, to give something true, and return that."""
    give_up = time.monotonic() + seconds
    while True:
        began, found = time.monotonic(), condition()
        if found := (await found if inspect.isawaitable(found) else found):
            return found
        assert time.monotonic() < give_up, f"still not so after {seconds:g} s"
        # A costly condition must leave time for the work that it waits for.
        await trio.sleep(min(max(0.01, time.monotonic() - began), 1))


class Running:
    """An open host, and the channel `test` on which the owner talks to it."""

    host: Host

    def __init__(self) -> None:
        self.delivered: list[Part] = []

    @hookimpl
    async def deliver(self, part: Part) -> Receipt | None:
        if part.chat.channel != "test":
            return None
        self.delivered.append(part)
        return Receipt(message_id=str(len(self.delivered)))

    def message(self, text: str, **fields: Any) -> Message:
        """From the owner, unless `fields` say otherwise. They may be those of `Options` too."""
        options = {name: fields.pop(name) for name in fields.keys() & Options.model_fields.keys()}
        usual = {"id": uuid.uuid4().hex, "chat": Chat(channel="test", id="chat"), "vouched": True}
        usual |= {"sender": Sender(id="owner", role="owner"), "options": Options(**options)}
        return Message.model_validate(usual | {"text": text} | fields)

    async def say(self, text: str, **fields: Any) -> str:
        """Returns the id of the turn, without waiting for it."""
        admission = await self.host.receive(self.message(text, **fields))
        if not admission.turn_ids:
            raise OpenClawError(f"The message was {admission.status}: {admission.reason}")
        return admission.turn_ids[0]

    async def ask(self, text: str, **fields: Any) -> Outcome:
        return await self.host.outcome(await self.say(text, **fields))


class Installation:
    def __init__(self, home: Path) -> None:
        self.home, self.state = home, home / ".openclaw"
        self.workspace, self.config_path = self.state / "workspace", self.state / "openclaw.json"
        self.workspace.mkdir(parents=True, exist_ok=True)
        self.env = {name: os.environ[name] for name in ("PATH", "LANG") if name in os.environ}
        self.env |= {"HOME": str(home), "NO_COLOR": "1"}
        self.command = [sys.executable, "-m", "openclaw"]
        self.model = ScriptedModel()
        self.clock = VirtualClock()
        self._settings: dict[str, Any] = {}

    def set(self, path: str, value: Any) -> None:
        """Write the config anew, with this value and those set before. Nothing is checked."""
        *parents, key = split(path)
        node = self._settings
        for parent in parents:
            node = node.setdefault(parent, {})
        node[key] = value
        self.config_path.write_text(json.dumps(self._settings, indent=2), "utf-8")

    def use(self, server: ModelServer) -> None:
        """Configure the server as provider `test`, with models `main` and `spare`."""
        models = [{"id": name, "contextWindow": 200_000} for name in ("main", "spare")]
        provider = {"baseUrl": f"{server.url}/v1", "api": "openai-completions", "models": models}
        self.set("models.providers.test", provider | {"apiKey": "sk-test-0123456789"})
        self.set("agents.defaults.model.primary", "test/main")

    def write(self, name: str, content: str | bytes) -> Path:
        """A file in the workspace."""
        (path := self.workspace / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def extension(self, name: str, source: str) -> Path:
        (folder := self.state / "extensions").mkdir(exist_ok=True)
        (path := folder / f"{name}.py").write_text(textwrap.dedent(source), "utf-8")
        return path

    def config(self) -> Config:
        return Config(self.env)

    @asynccontextmanager
    async def run(
        self, plugins: Mapping[str, object] | None = None, *, scripted: bool = True, **options: Any
    ) -> AsyncIterator[Running]:
        """Open a real host in this process. With `scripted`, `self.model` answers."""
        running = Running()
        given = {
            **(plugins or {}),
            "test-channel": running,
            **({"scripted-model": self.model} if scripted else {}),
        }
        options.setdefault("serve", ["test"])
        options.setdefault("now", self.clock.now)
        async with Host.open(self.config(), plugins=given, **options) as running.host:
            with self.clock._waking(running.host.wake):
                yield running

    def cli(
        self, *arguments: str, check: bool = True, input: str = ""
    ) -> subprocess.CompletedProcess[str]:
        """Run the real command. Whatever its exit code, a traceback fails the test."""
        command = [*self.command, *arguments]
        done = subprocess.run(
            command, env=self.env, cwd=self.home, input=input, capture_output=True, text=True
        )
        said = f"{' '.join(arguments)} gave {done.returncode}:\n{done.stdout}{done.stderr}"
        assert "Traceback" not in done.stderr and not (check and done.returncode), said
        return done
