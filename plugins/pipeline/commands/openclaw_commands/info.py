"""/help, /status and /whoami."""

from functools import partial

from openclaw import Host, OpenClawError, Turn
from openclaw.services import Channels, Command, CommandSource, ModelCatalog

from .footer import describe_usage

MOST_FROM_A_SOURCE = 20


def commands(host: Host) -> list[Command]:
    command = partial(Command, owner_only=False)
    return [
        command(
            name="status",
            description="Show the model, tokens and queue",
            run=partial(_status, host),
        ),
        command(name="whoami", description="Show your id and role", run=_whoami, aliases=("id",)),
        command(
            name="help",
            description="List the commands",
            run=partial(_help, host),
            aliases=("commands", "start"),
        ),
    ]


async def _help(host: Host, turn: Turn) -> str:
    usable = [c for c in host.services(Command) if turn.sender.role == "owner" or not c.owner_only]
    lines = {c.name: f"/{c.name}: {c.description}" for c in reversed(usable) if c.description}
    for source in host.services(CommandSource):
        for name, description in list((await source.listed(turn)).items())[:MOST_FROM_A_SOURCE]:
            lines.setdefault(name, f"/{name}: {description}")
    return "\n".join(
        [
            "Write to me as you would to a person, or send:",
            *(f"- {lines[n]}" for n in sorted(lines)),
        ]
    )


async def _whoami(turn: Turn) -> str:
    chat, sender = turn.message.chat, turn.sender
    place = f"{chat.id}:{chat.thread_kind}:{chat.thread}" if chat.thread else chat.id
    return f"You are `{chat.channel}:{sender.id}`, {sender.role}, in {chat.kind} chat `{place}`."


async def _status(host: Host, turn: Turn) -> str:
    session, backlog = turn.session, await host.store.backlog(turn.session.key)
    backlog["running"] -= 1  # this command
    queue = ", ".join(f"{backlog[s]} {s}" for s in ("running", "waiting", "parked") if backlog[s])
    messages = f"{session.entries:,} message{'s' * (session.entries != 1)}"
    lines = [f"Session: `{session.key}`, {messages}", f"Queue: {queue or 'idle'}"]
    if turn.sender.role == "owner":
        lines += await _model_lines(host, turn)
        lines.append(f"Used: {describe_usage(session.usage, full=True)}")
        lines += [
            f"{key.capitalize()}: {session.settings[key]}"
            for key in ("thinking", "verbose")
            if key in session.settings
        ]
    if turn.message.is_private:
        lines += await _troubles(host)
    return "\n".join(f"- {line}" for line in lines)


async def _model_lines(host: Host, turn: Turn) -> list[str]:
    try:
        model, *others = await host.service(ModelCatalog).chain(turn.agent, turn.session.settings)
    except OpenClawError as error:
        return [f"Model: {error}"]
    lines = ["Model: " + ", then ".join(f"`{one.ref}`" for one in (model, *others))]
    recent = await host.store.entries(turn.session.id, after=turn.session.entries - 20)
    last = next((entry for entry in reversed(recent) if entry.usage), None)
    # A summary's usage is what writing it cost, and a program's is that of all its calls.
    is_size = last and last.role == "assistant" and model.api != "cli"
    if is_size and last and last.usage and (used := last.usage.total):
        window = f" of {model.context_window:,}" if model.context_window else ""
        lines.append(f"Context: {used:,}{window} tokens")
    return lines


async def _troubles(host: Host) -> list[str]:
    accounts = [status for channels in host.services(Channels) for status in channels.status()]
    lines = [f"{a.channel} ({a.account}) is {a.state}: {a.error}" for a in accounts if a.error]
    lines += [f"{a.channel} ({a.account}): {warning}" for a in accounts for warning in a.warnings]
    lines += [f"Plugin {plugin} is set aside: {why}" for plugin, why in host.plugin_errors.items()]
    if dead := (await host.store.backlog())["dead"]:
        lines.append(f"Undelivered: {dead}. Send /outbox")
    return lines
