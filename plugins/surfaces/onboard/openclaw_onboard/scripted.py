"""The model that the flags name."""

import trio

from openclaw import Config, OpenClawError
from openclaw.errors import did_you_mean
from openclaw.kit.cli import command_json
from openclaw.kit.completions.providers import PROVIDERS, find_keys, key_variables
from openclaw.services import ModelCatalog

from .candidate import Candidate, configured_model, main_agent, opened
from .flags import APIS, KEY_FLAGS, Flags
from .model import has_local_model
from .servers import CHAT, USUAL, ask_server, checked_address, provider_for, usual_address

CUSTOM = "custom-api-key"


def auth_choice(flags: Flags) -> str | None:
    """`--auth-choice`, or what the other flags imply."""
    keyed = [flag for flag in KEY_FLAGS if flags[flag.replace("-", "_")]]
    custom = any(value is not None for name, value in flags.items() if name.startswith("custom_"))
    if not (choice := flags["auth_choice"]):
        choice = keyed[0] if keyed else CUSTOM if custom else None
    choice = {"apiKey": "anthropic-api-key", "lmstudio-api-key": "lmstudio"}.get(choice, choice)
    known = [*KEY_FLAGS, CUSTOM, *USUAL, "local", "skip"]
    if choice and choice not in known:
        hint = did_you_mean(choice, known) or " Sign-ins are not supported; use an API key."
        raise OpenClawError(f'"{choice}" is no --auth-choice.{hint} See: openclaw onboard --help')
    unused = [flag for flag in keyed if flag not in (choice, f"{choice}-api-key")]
    if unused or (custom and choice not in (CUSTOM, *USUAL)):
        flag = unused[0] if unused else "custom-*"
        raise OpenClawError(f"--{flag} does not go with {choice}. Set one provider up at a time.")
    return str(choice) if choice else None


def add_model(candidate: Candidate, choice: str | None, flags: Flags) -> None:
    if choice in (CUSTOM, *USUAL):
        _add_server(candidate, str(choice), flags)
    elif choice in KEY_FLAGS:
        _add_key(candidate, str(choice), flags)
    elif choice == "local":
        if not trio.run(has_local_model, candidate.base):
            command_json("local", "pull")
        candidate.name(flags["model"] or "local/default")
    elif flags["model"]:
        candidate.name(trio.run(_resolve, candidate.base, flags["model"]))


async def _resolve(config: Config, name: str) -> str:
    async with opened(config) as host:
        return (await host.service(ModelCatalog).resolve(name, main_agent(config))).ref


def _add_key(candidate: Candidate, choice: str, flags: Flags) -> None:
    provider = KEY_FLAGS[choice]
    if key := flags[choice.replace("-", "_")]:
        candidate.give_key(provider, key)
    elif find_keys(candidate.base, provider):
        candidate.adopt_key(provider)
    elif PROVIDERS[provider].needs_key:
        raise OpenClawError(
            f"There is no key. Give --{choice}, or set {key_variables(provider)[0]}."
        )
    current = configured_model(candidate.base) or ""
    kept = current if current.startswith(f"{provider}/") else PROVIDERS[provider].default_model
    if not (name := flags["model"] or kept):
        raise OpenClawError(f"{provider} has no usual model. Name one with --model.")
    candidate.name(f"{provider}/{name.removeprefix(f'{provider}/')}")


def _add_server(candidate: Candidate, choice: str, flags: Flags) -> None:
    config, address = candidate.base, flags["custom_base_url"]
    if choice == CUSTOM and not address:
        raise OpenClawError(f"{CUSTOM} needs the server's address. Add --custom-base-url.")
    url = checked_address(address or usual_address(config, choice))
    usual_api = CHAT if choice == CUSTOM else PROVIDERS[choice].api or CHAT
    api = APIS.get(flags["custom_compatibility"], usual_api)
    exported = config.env.get("CUSTOM_API_KEY") if choice == CUSTOM else None
    key = flags["custom_api_key"] or flags["lmstudio_api_key"] or exported
    if name := flags["custom_model_id"] or flags["model"]:
        entry = {"id": name, "name": name}
    else:
        server = trio.run(ask_server, "", url, api, key)
        if not server.models:
            raise OpenClawError(f"{url} lists no model. Name one with --custom-model-id.")
        url, entry = server.url, server.models[0]
    if (images := flags["custom_image_input"]) is not None:
        entry["input"] = ["text", "image"] if images else ["text"]
    provider = flags["custom_provider_id"] or (choice if choice in USUAL else None)
    if provider and not provider.replace("-", "").replace("_", "").isalnum():
        raise OpenClawError("--custom-provider-id may have only letters, digits, - and _.")
    candidate.serve_from(provider := provider or provider_for(config, url), url, api, entry)
    if key:
        candidate.give_key(provider, key, "CUSTOM_API_KEY" if key == exported else None)
