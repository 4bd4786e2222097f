"""`openclaw agents`."""

import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from typing import Any

import click

from openclaw import Config, OpenClawError
from openclaw.cli import json_option, load_config, show, table
from openclaw.errors import did_you_mean
from openclaw.kit.chats import account_id, known_agent

from .bindings import Binding, named_agents

bind_option = click.option(
    "--bind", "places", multiple=True, metavar="CHANNEL[:ACCOUNT]", help="Route these chats to it."
)
peer_option = click.option(
    "--peer", metavar="KIND:ID", help="Only one chat, such as group:-100123."
)


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def agents(context: click.Context) -> None:
    """List, add and remove agents, and route chats to them."""
    if context.invoked_subcommand is None:
        context.invoke(list_)


@agents.command("list")
@click.option("--bindings", is_flag=True, hidden=True, expose_value=False)
@json_option
def list_() -> None:
    """Show each agent with its workspace, model and bindings."""
    config, found, rows = load_config(), [], []
    for agent in config.agents:
        model = config.for_agent(agent, "model")
        model = model.get("primary") if isinstance(model, dict) else model
        own = [b["match"] for b in config.get("bindings", []) if account_id(b["agentId"]) == agent]
        default, workspace = agent == config.default_agent, config.workspace(agent)
        facts = {"id": agent, "isDefault": default, "workspace": workspace, "model": model}
        found.append(facts | {"bindings": own})
        bound = ", ".join(map(_describe, own))
        rows.append([agent + " (default)" * default, workspace, model or "-", bound or "-"])
    show(found, table(["AGENT", "WORKSPACE", "MODEL", "BINDINGS"], rows))


def _describe(match: dict[str, Any]) -> str:
    place = ":".join(str(match[key]) for key in ("channel", "accountId") if key in match)
    peer = [f"{match['peer']['kind']}:{match['peer']['id']}"] if "peer" in match else []
    return " ".join(
        [place, *peer, *(f"{k}={match[k]}" for k in ("guildId", "teamId") if k in match)]
    )


@agents.command()
@click.argument("name")
@click.option(
    "--workspace",
    type=click.Path(file_okay=False, resolve_path=True),
    help="Its folder; by default workspace-ID in the state folder.",
)
@click.option("--model", metavar="PROVIDER/MODEL", help="Its model, if not the usual one.")
@bind_option
@peer_option
@click.option("--non-interactive", is_flag=True, hidden=True, expose_value=False)
@json_option
def add(
    name: str, workspace: str | None, model: str | None, places: Sequence[str], peer: str | None
) -> None:
    """Add an agent with a workspace and sessions of its own."""
    config, agent = load_config(), account_id(name)
    if not any(letter.isascii() and letter.isalnum() for letter in name):
        raise OpenClawError(f'"{name}" cannot be an id. Use the letters a to z, digits and "-".')
    if agent in config.agents:
        raise OpenClawError(f'There is already an agent "{agent}". Choose another name.')
    model = _known_model(config, model) if model is not None else None
    entry = {key: value for key, value in {"workspace": workspace, "model": model}.items() if value}
    changes: dict[Any, Any] = {("agents", "entries", agent): entry}
    if config.default_agent:  # the one that was alone stays, and stays the default
        changes["agents.defaults.systemAgent.agentId"] = config.default_agent
    if not config.get("agents.entries"):
        changes = {"agents.entries.main": {}} | changes
    config = config.edit(changes | _additions(config, agent, _matches(places, peer)))
    folder = config.workspace(agent)
    show({"ok": True, "id": agent, "workspace": folder}, f'Added "{agent}", working in {folder}.')


def _known_model(config: Config, name: str) -> str:
    import trio

    from openclaw import Host
    from openclaw.services import ModelCatalog

    # What limits a chat's pick does not limit the model that an agent is given.
    lifted: dict[Any, Any] = {"agents.defaults.modelPolicy.allow": [], "models.mode": "merge"}

    async def resolve() -> str:
        async with Host.open(config.edit(lifted, write=False), serve=None) as host:
            return (await host.service(ModelCatalog).resolve(name, "")).ref

    with redirect_stdout(sys.stderr):  # a plugin may print as it starts or stops
        return trio.run(resolve)


@agents.command()
@click.option("--agent", help="The default agent if left out.")
@bind_option
@peer_option
@json_option
def bind(agent: str | None, places: Sequence[str], peer: str | None) -> None:
    """Route a channel, an account or one chat to an agent."""
    config, matches = load_config(), _matches(places, peer, required=True)
    agent = known_agent(config, account_id(agent) if agent else config.default_agent)
    config.edit(_additions(config, agent, matches))
    said = f'{", ".join(map(_describe, matches))} now goes to "{agent}".'
    show({"ok": True, "id": agent, "bindings": matches}, said)


@agents.command()
@bind_option
@peer_option
@json_option
def unbind(places: Sequence[str], peer: str | None) -> None:
    """Remove bindings."""
    config, matches = load_config(), _matches(places, peer, required=True)
    if not (found := list(_bound(config, matches))):
        raise OpenClawError("There is no such binding. See: openclaw agents list")
    config.edit({("bindings", str(at)): None for at in reversed(found)})
    show({"ok": True, "removed": len(found)}, f"Removed {', '.join(map(_describe, matches))}.")


@agents.command()
@click.argument("name")
@click.option("--force", is_flag=True, hidden=True, expose_value=False)
@json_option
def delete(name: str) -> None:
    """Remove an agent and its bindings from the config. Its files and sessions stay."""
    config = load_config()
    if (agent := known_agent(config, account_id(name))) == config.default_agent:
        raise OpenClawError(
            f'"{agent}" is the default. Set agents.defaults.systemAgent.agentId to another first.'
        )
    for path, named in named_agents(config):
        if named == agent and not path.startswith("bindings"):
            raise OpenClawError(f'{path} names "{agent}". Take it out first.')
    bindings = list(enumerate(config.get("bindings", [])))[::-1]
    paths = [("bindings", str(at)) for at, b in bindings if account_id(b["agentId"]) == agent]
    config.edit(dict.fromkeys([*paths, ("agents", "entries", agent)]))
    folder = config.workspace(agent)
    show({"ok": True, "id": agent}, f'Removed "{agent}". Its sessions and {folder} are kept.')


def _matches(places: Sequence[str], peer: str | None, *, required: bool = False) -> list[Binding]:
    if (required or peer) and not places:
        raise click.UsageError("Name the chats with --bind, such as --bind telegram.")
    kind, _, chat = (peer or "").partition(":")
    if peer and not (chat and kind in ("direct", "group", "channel")):
        raise click.UsageError("--peer is direct:ID, group:ID or channel:ID.")
    matches = []
    for channel, _, account in (place.partition(":") for place in places):
        match: Binding = {"channel": channel.lower()} | ({"accountId": account} if account else {})
        matches.append(match | ({"peer": {"kind": kind, "id": chat}} if peer else {}))
    return matches


def _bound(config: Config, matches: list[Binding]) -> dict[int, Binding]:
    """The bindings with one of these matches, by their place in the list."""
    wanted = {_describe(match).lower() for match in matches}
    bindings = enumerate(config.get("bindings", []))
    return {at: b for at, b in bindings if _describe(b["match"]).lower() in wanted}


def _additions(config: Config, agent: str, matches: list[Binding]) -> dict[Any, Any]:
    bindings = config.get("bindings", [])
    known = [*config.get("channels", {}), *(found.id for found in config.plugins)]
    for channel in {match["channel"] for match in matches} - {*known, "webchat"}:
        hint = did_you_mean(channel, known) or " See: openclaw channels list"
        raise OpenClawError(f'There is no channel "{channel}".{hint}')
    for taken in _bound(config, matches).values():
        raise OpenClawError(
            f'{_describe(taken["match"])} already goes to "{taken["agentId"]}". '
            "Run `openclaw agents unbind` first."
        )
    added = [{"agentId": agent, "match": match} for match in matches]
    if not bindings:
        return {"bindings": added} if added else {}
    return {("bindings", str(at)): binding for at, binding in enumerate(added, len(bindings))}
