"""The original's flags, and the settings that they stand for."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from openclaw import OpenClawError
from openclaw.files import expand_home
from openclaw.kit.completions.providers import PROVIDERS

from .draft import Draft

F = TypeVar("F", bound=Callable[..., Any])
Flags = dict[str, Any]
_SPELLINGS = {"google": "gemini", "vercel-ai-gateway": "ai-gateway", "kimi-coding": "kimi-code"}
KEY_FLAGS = {
    f"{_SPELLINGS.get(name, name)}-api-key": name
    for name, provider in PROVIDERS.items()
    if provider.needs_key or name in ("lmstudio", "litellm")
}
"""Each is a value of `--auth-choice` too."""
APIS = {
    "openai": "openai-completions",
    "openai-responses": "openai-responses",
    "anthropic": "anthropic-messages",
}
# Of steps that we do not have, so that the original's scripts go on working.
_IGNORED_SWITCHES = ("skip-skills", "skip-search", "skip-hooks", "classic", "modern", "tui")
_IGNORED_VALUES = ("daemon-runtime", "node-manager")


def options(command: F) -> F:
    switch: Flags = {"is_flag": True}
    every = [
        click.option("--non-interactive", **switch, help="Ask nothing. Needs --accept-risk."),
        click.option("--accept-risk", **switch, help="You know that the agent can run commands."),
        click.option(
            "--auth-choice",
            metavar="CHOICE",
            help="PROVIDER-api-key, custom-api-key, ollama, lmstudio, vllm, sglang, local or skip.",
        ),
        *(
            click.option(
                f"--{flag}",
                metavar="KEY",
                hidden=name != "anthropic",
                help="Likewise --openai-api-key, --gemini-api-key, and other providers'.",
            )
            for flag, name in KEY_FLAGS.items()
        ),
        click.option("--model", metavar="PROVIDER/MODEL", help="If not the provider's usual one."),
        click.option("--custom-base-url", metavar="URL", help="The address of your own server."),
        click.option("--custom-model-id", metavar="ID", help="Its model; by default the first."),
        click.option("--custom-api-key", metavar="KEY", help="Its key, or else CUSTOM_API_KEY."),
        click.option("--custom-provider-id", metavar="ID", help="Its name in the config."),
        click.option("--custom-compatibility", type=click.Choice([*APIS]), help="Its API."),
        click.option(
            "--custom-image-input/--custom-text-input", default=None, help="Whether it sees images."
        ),
        click.option(
            "--secret-input-mode",
            type=click.Choice(["plaintext", "ref"]),
            help="With ref, secrets stay in the environment, and none is saved.",
        ),
        click.option("--workspace", type=click.Path(file_okay=False), help="The agent's folder."),
        click.option("--skip-bootstrap", **switch, help="Make no starter files in it."),
        click.option(
            "--gateway-port",
            type=click.IntRange(1, 65535),
            metavar="PORT",
            help="By default 18789.",
        ),
        click.option("--gateway-bind", metavar="BIND", help="loopback, lan, tailnet or auto."),
        click.option(
            "--gateway-auth", type=click.Choice(["token", "password"]), help="The secret's kind."
        ),
        click.option("--gateway-token", metavar="SECRET", help="By default one is made."),
        click.option("--gateway-token-ref-env", metavar="NAME", help="A variable that holds it."),
        click.option("--gateway-password", metavar="SECRET", help="In place of a token."),
        click.option("--mode", type=click.Choice(["local", "remote"]), help="remote: a client."),
        click.option("--remote-url", metavar="URL", help="The gateway that a client uses."),
        click.option("--remote-token", metavar="SECRET", help="That gateway's token."),
        click.option("--remote-password", metavar="SECRET", help="Or its password."),
        click.option(
            "--install-daemon/--no-install-daemon", default=None, help="Install the service."
        ),
        click.option("--skip-daemon", **switch, hidden=True),
        click.option("--skip-channels", **switch, help="Do not offer a chat app."),
        click.option("--skip-health", **switch, help="Do not call the model."),
        click.option("--skip-ui", **switch, help="End without starting a chat."),
        click.option(
            "--flow",
            type=click.Choice(["quickstart", "advanced", "manual"]),
            hidden=True,
            expose_value=False,
        ),
        *(
            click.option(f"--{name}", is_flag=is_switch, hidden=True, expose_value=False)
            for names, is_switch in ((_IGNORED_SWITCHES, True), (_IGNORED_VALUES, False))
            for name in names
        ),
    ]
    for option in reversed(every):
        command = option(command)
    return command


def require_values(flags: Flags) -> None:
    """An unset shell variable must not quietly choose a default."""
    for name, value in flags.items():
        if isinstance(value, str):
            if not value.strip():
                raise OpenClawError(f"--{name.replace('_', '-')} is empty. Give it a value.")
            flags[name] = value.strip()


def add_settings(draft: Draft, flags: Flags) -> None:
    """All but the model. What no flag names stays as it is."""
    folder = flags["workspace"]
    given = {
        "gateway.mode": flags["mode"] or (None if draft.base.path.exists() else "local"),
        "gateway.port": flags["gateway_port"],
        "gateway.bind": flags["gateway_bind"],
        "gateway.remote.url": flags["remote_url"],
        "agents.defaults.skipBootstrap": flags["skip_bootstrap"] or None,
        "agents.defaults.workspace": folder and str(expand_home(folder).absolute()),
    }
    draft.changes |= {tuple(path.split(".")): v for path, v in given.items() if v is not None}
    if flags["mode"] == "remote" and not (
        flags["remote_url"] or draft.base.get("gateway.remote.url")
    ):
        raise OpenClawError("--mode remote needs the gateway's address. Add --remote-url.")
    _add_gateway_secrets(draft, flags)


def _add_gateway_secrets(draft: Draft, flags: Flags) -> None:
    base, mode, variable = draft.base, flags["gateway_auth"], flags["gateway_token_ref_env"]
    if variable and flags["gateway_token"]:
        raise OpenClawError("Give --gateway-token or --gateway-token-ref-env, not both.")
    if variable:
        if not base.env.get(variable):
            raise OpenClawError("--gateway-token-ref-env names no variable that is set. Export it.")
        reference = {"source": "env", "provider": "default", "id": variable}
        draft.changes["gateway", "auth", "token"], mode = reference, mode or "token"
    for kind in ("password", "token"):
        usual = f"OPENCLAW_GATEWAY_{kind.upper()}"
        if secret := flags[f"gateway_{kind}"]:
            draft.keep_secret(usual, secret, ("gateway", "auth", kind), point=True)
            mode = mode or kind
        if secret := flags[f"remote_{kind}"]:
            # Under the usual name it would open this computer's own gateway too.
            name = (
                usual if flags["secret_input_mode"] == "ref" else f"REMOTE_GATEWAY_{kind.upper()}"
            )
            draft.keep_secret(name, secret, ("gateway", "remote", kind), point=True)
    known = base.get("gateway.auth.password") or base.env.get("OPENCLAW_GATEWAY_PASSWORD")
    if mode == "password" and not (flags["gateway_password"] or known):
        raise OpenClawError("--gateway-auth password needs one. Add --gateway-password.")
    if mode:
        draft.changes["gateway", "auth", "mode"] = mode
