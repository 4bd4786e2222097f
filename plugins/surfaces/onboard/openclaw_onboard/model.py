"""The first step: choosing a model, until one has answered."""

from collections.abc import Callable
from functools import partial

import trio

from openclaw import Config, ModelError, OpenClawError
from openclaw.kit.cli import run_command
from openclaw.kit.completions.providers import PROVIDERS, find_keys
from openclaw.services import ModelSource

from .candidate import Candidate, configured_model, opened
from .screen import agree, ask, choose, done, forgiving, list_numbered, match, say
from .servers import CHAT, USUAL, Server, ask_server, checked_address, look_around, provider_for

KEYED = [name for name, provider in PROVIDERS.items() if provider.default_model]
LONGEST_MENU = 20


def prove_and_save(candidate: Candidate, *, call: bool) -> str:
    if call:
        say("Asking it to say hello ...")
    model, answer = candidate.prove(call=call)
    if not configured_model(candidate.result()):
        candidate.name(model.ref)
    candidate.save()
    if answer is None:
        say(f"The model is {model.ref}. It was not tried.")
    else:
        done(f'{model.ref} works: "{answer}"' if answer else f"{model.ref} works.")
    if candidate.secrets and candidate.key:
        say(f"Its key is kept in {candidate.base.state_dir / '.env'}.")
    return model.ref


class Chooser:
    def __init__(self, new: Callable[[], Candidate], *, call: bool) -> None:
        self._new, self._call = new, call

    def choose(self) -> str | None:
        """The model that was saved, or None if that is left for later."""
        current = configured_model(self._new().base)
        if current and agree(f"The model is {current}. Keep it?"):
            with forgiving():
                return self._try(self._new())
        while True:
            ways = self._ways(self._new().base)
            way = choose("Choose", {name: label for name, (label, _) in ways.items()})
            if way == "later":
                return None
            with forgiving():
                if ref := ways[way][1]():
                    return ref
            say()

    def _ways(self, config: Config) -> dict[str, tuple[str, Callable[[], str | None]]]:
        ways: dict[str, tuple[str, Callable[[], str | None]]] = {}
        for name in KEYED:
            if place := next(iter(find_keys(config, name)), None):
                label = f"{name}/{PROVIDERS[name].default_model}, with the key in {place}"
                ways[name] = label, partial(self._found_key, name)
        ways["key"] = "An API key: Anthropic, OpenAI, Google, OpenRouter and others", self._key
        ways["server"] = "A server: Ollama, LM Studio, vLLM, or any like OpenAI's", self._server
        if any(found.id == "local" and found.enabled for found in config.plugins):
            ways["local"] = "A small model on this computer: no key, 3.4 GB to fetch", self._local
        ways["later"] = "Decide later", lambda: None
        return ways

    def _try(self, candidate: Candidate) -> str:
        return prove_and_save(candidate, call=self._call)

    def _found_key(self, provider: str) -> str | None:
        candidate = self._new()
        candidate.name(ref := f"{provider}/{PROVIDERS[provider].default_model}")
        candidate.adopt_key(provider)
        return self._with_retries(candidate, provider, ref)

    def _key(self) -> str | None:
        provider = choose("Whose key is it?", {name: name for name in KEYED})
        ref = f"{provider}/{PROVIDERS[provider].default_model}"
        return self._with_retries(None, provider, ref)

    def _with_retries(self, candidate: Candidate | None, provider: str, ref: str) -> str | None:
        """A refused key is asked for again, and so is a refused model's name."""
        while True:
            if not candidate:
                if not (key := _ask_key(provider)):
                    return None
                (candidate := self._new()).give_key(provider, key)
            candidate.name(ref)
            try:
                return self._try(candidate)
            except ModelError as error:
                if error.kind == "auth":
                    say(str(error).partition(" Check the key")[0], "red")
                    say(f"Copy the whole key again from your account at {provider}.")
                    candidate = None
                elif error.kind == "invalid":
                    say(str(error), "red")
                    if not (name := ask(f"Another model of {provider} (Enter goes back)")):
                        return None
                    ref = f"{provider}/{name.removeprefix(f'{provider}/')}"
                else:
                    raise

    def _server(self) -> str | None:
        config, key = self._new().base, None
        if address := ask("Its address (Enter looks for one on this computer)"):
            url = checked_address(address)
            while True:
                try:
                    server = trio.run(ask_server, "", url, CHAT, key)
                    break
                except ModelError as error:
                    say(str(error), "red" if key else None)
                    if not (key := _ask_key("the server")):
                        return None
            servers = [server._replace(provider=provider_for(config, server.url))]
        elif not (servers := trio.run(look_around, config)):
            raise OpenClawError(
                f"None of {', '.join(USUAL)} offers a model on its usual port. "
                "Start one and load a model, or give its address."
            )
        if not (picked := _pick(servers)):
            return None
        server, model_id = picked
        entry = next((one for one in server.models if one["id"] == model_id), {})
        candidate = self._new()
        entry = {"id": model_id, "name": model_id} | entry
        candidate.serve_from(server.provider, server.url, server.api, entry)
        if key:
            candidate.give_key(server.provider, key)
        return self._try(candidate)

    def _local(self) -> str | None:
        candidate = self._new()
        if not trio.run(has_local_model, candidate.base) and run_command("local", "pull"):
            return None
        candidate.name("local/default")
        return self._try(candidate)


async def has_local_model(config: Config) -> bool:
    async with opened(config) as host:
        ready = [model for one in host.services(ModelSource) for model in await one.models()]
        return any(model.provider == "local" for model in ready)


def _ask_key(whose: str) -> str:
    return ask(f"API key for {whose} (hidden; Enter goes back)", hidden=True).strip("\"'")


def _pick(servers: list[Server]) -> tuple[Server, str] | None:
    offers = [(server, str(model["id"])) for server in servers for model in server.models]
    if not offers or (len(offers) > LONGEST_MENU and len(servers) == 1):
        example = f", such as {offers[0][1]}" if offers else ""
        name = ask(f"The model's name{example} (Enter goes back)")
        return (servers[0], name) if name else None
    names = [f"{s.provider}/{name}" if len(servers) > 1 else name for s, name in offers]
    list_numbered(names)
    while not (chosen := match(ask("Which model?", "1"), names)):
        pass
    return offers[names.index(chosen)]
