"""`openclaw health` and `openclaw status`."""

from typing import Any

import click

from openclaw.cli import show
from openclaw.kit.cli import Target, with_target
from openclaw.kit.client import Client, Endpoint

Json = dict[str, Any]
Lines = list[tuple[str, str]]


@click.command()
@with_target
async def health(target: Target) -> None:
    """Ask the gateway how it is. The exit code is 1 if anything is wrong."""
    async with target.connected() as client:
        state = await client.call("health")
    verdict = "healthy" if state["ok"] else "running, with problems"
    show(
        state,
        _aligned([("Gateway", verdict), *_channels(state), *_queue(state), *_problems(state)]),
    )
    if not state["ok"]:
        raise click.exceptions.Exit(1)


@click.command()
@click.option("--all", "everything", is_flag=True, help="Also list the recent sessions.")
@click.option("--deep", is_flag=True, help="Also check each channel with its platform.")
@with_target
async def status(target: Target, everything: bool, deep: bool) -> None:
    """Show the gateway, its model, channels, sessions and queue."""
    config = target.config
    if not target.endpoint:
        lines = [("Gateway", "not running. Start it with: openclaw gateway")]
        lines += [("State", str(config.state_dir)), ("Agents", ", ".join(config.agents))]
        facts = {"stateDir": config.state_dir, "agents": config.agents}
        show({"gateway": {"running": False}, **facts}, _aligned(lines))
        return
    async with target.connected() as client:
        state, summary = await client.call("health"), await client.call("status")
        probed = await client.call("channels.status", {"probe": True}) if deep else {}
        process = _process(target.endpoint, client)
    sessions, agents = summary["sessions"], [agent["agentId"] for agent in state["agents"]]
    model = "/".join(filter(None, map(sessions["defaults"].get, ("modelProvider", "model"))))
    lines = [("Gateway", _describe(process))]
    lines += [("State", str(config.state_dir))] if target.endpoint.pid else []
    lines += [("Agents", ", ".join(agents)), ("Model", model or "none. See: openclaw models")]
    lines += [("Heartbeat", _heartbeat(summary))]
    lines += [*_channels(state), *_probes(probed), ("Sessions", str(sessions["count"]))]
    if everything:
        lines += [("", f"{s['key']}, {duration(s['age'])} ago") for s in sessions["recent"]]
    facts = {"gateway": process, "stateDir": config.state_dir, "agents": agents, "health": state}
    facts |= {"channelAccounts": probed["channelAccounts"]} if deep else {}
    show(summary | facts, _aligned([*lines, *_queue(state), *_problems(state)]))


@click.command("status")
@with_target
async def process_status(target: Target) -> None:
    """Say whether a gateway runs, where, and since when."""
    service, about = _service(target)
    if not target.endpoint:
        remedy = "openclaw gateway start" if service else "openclaw gateway"
        show(
            {"running": False, **service}, f"No gateway is running. Start one with: {remedy}{about}"
        )
        return
    async with target.connected() as client:
        process = _process(target.endpoint, client)
    show(process | service, f"The gateway is {_describe(process)}.{about}")


def _service(target: Target) -> tuple[Json, str]:
    """What the plugin that offers `gateway start` knows of this computer's service."""
    context = click.get_current_context().parent
    if not (context and isinstance(group := context.command, click.Group)):
        return {}, ""
    if "start" not in group.list_commands(context) or (target.endpoint and not target.endpoint.pid):
        return {}, ""
    ask = getattr(group.get_command(context, "start"), "service_status", None)
    found = ask and ask(target.config)
    return ({"service": found[0]}, f"\n{found[1]}") if found else ({}, "")


def _heartbeat(summary: Json) -> str:
    agents, news = summary["heartbeat"]["agents"], len(summary["queuedSystemEvents"])
    beating = ", ".join(f"{a['agentId']} every {a['every']}" for a in agents if a["enabled"])
    return (beating or "off") + (f"; news waiting: {news}" if news else "")


def _process(endpoint: Endpoint, client: Client) -> Json:
    return {
        "running": True,
        "url": endpoint.url,
        "pid": endpoint.pid,
        "version": client.hello["server"]["version"],
        "uptimeMs": client.hello["snapshot"]["uptimeMs"],
    }


def _describe(process: Json) -> str:
    pid = f"pid {process['pid']}, " if process["pid"] else ""
    since = f"up {duration(process['uptimeMs'])}"
    return f"running at {process['url']} ({pid}version {process['version']}, {since})"


def _channels(state: Json) -> Lines:
    return [
        ("Channel", f"{channel} ({name}): {account.get('state', 'configured')}")
        for channel, facts in state["channels"].items()
        for name, account in facts.get("accounts", {}).items()
    ] or [("Channels", "none")]


def _probes(probed: Json) -> Lines:
    return [
        ("Probe", f"{channel} ({one['accountId']}): {_verdict(one.get('probe', {}))}")
        for channel, accounts in probed.get("channelAccounts", {}).items()
        for one in accounts
    ]


def _verdict(probe: Json) -> str:
    return str(probe.get("error") or probe.get("identity") or "ok") if probe else "not probed"


def _queue(state: Json) -> Lines:
    counts = [f"{count} {name}" for name, count in state.get("queue", {}).items() if count]
    return [("Queue", ", ".join(counts) or "empty")]


def _problems(state: Json) -> Lines:
    return [("Problem", f"{one['name']}: {one['message']}") for one in state.get("problems", ())]


def _aligned(lines: Lines) -> str:
    return "\n".join(f"{click.style(name.ljust(9), bold=True)} {text}" for name, text in lines)


def duration(milliseconds: float) -> str:
    seconds = max(milliseconds, 0) / 1000
    for unit, size in (("d", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{seconds // size:.0f} {unit}"
    return f"{seconds:.0f} s"
