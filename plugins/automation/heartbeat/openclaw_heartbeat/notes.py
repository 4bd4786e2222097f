"""Tells a conversation what the heartbeat said outside it."""

from openclaw import Host, Turn
from openclaw.kit import times
from openclaw.services import MemoryScope, Trust

from .settings import Settings
from .state import Alert, Records, State


def as_note(host: Host, settings: Settings, alert: Alert) -> str:
    when = times.local(alert.at, host.config.for_agent(settings.agent, "userTimezone"))
    note = f"{when:%A %Y-%m-%d %H:%M}. {alert.note}"
    trusts = host.services(Trust) if alert.untrusted else []
    return next((trust.mark(note, alert.untrusted) for trust in trusts), note)


async def notes_for(host: Host, records: Records, turn: Turn) -> tuple[str, ...]:
    settings, key = Settings(host.config, turn.agent), turn.message.key

    def owed(state: State) -> list[Alert]:
        return [a for a in state.alerts if a.shown_to in ("", key) and _concerns(settings, a, turn)]

    def give(state: State) -> None:
        for alert in owed(state):
            alert.shown_to = key

    alerts = owed(await records.of(turn.agent))
    if alerts and await host.store.seen(turn.message):  # a preview of the prompt takes nothing
        alerts = owed(await records.change(turn.agent, give))
    return tuple(as_note(host, settings, a) for a in alerts if a.session_id != turn.session.id)


def _concerns(settings: Settings, alert: Alert, turn: Turn) -> bool:
    message, chat = turn.message, alert.chat
    here = bool(
        chat and chat.key == message.chat.key and chat.thread in (None, message.chat.thread)
    )
    if not alert.private:
        return here
    if not MemoryScope.of(message, turn.agent, turn.session.key).notes:
        return False
    return here or turn.session.key == settings.session_key() or not (chat or message.vouched)
