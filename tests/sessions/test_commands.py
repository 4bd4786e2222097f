import json
import os
import pty
import subprocess

import pytest
import trio
from markdown_it import MarkdownIt

from openclaw import Entry, Text, ToolCall

MAIN = "agent:main:main"


def said(role, text, **fields):
    return Entry(role=role, content=(Text(text=text),), **fields)


TALK = [
    said("user", "天气?"),
    Entry(role="assistant", content=tuple(ToolCall(id=n, name="look") for n in "ab")),
    said("tool", "```\nsunny\n" + "line\n" * 50 + "last", call_id="a", tool="look"),
    said("tool", "\x1b[2Jwet\x9b", call_id="b", tool="look", is_error=True),
    said("assistant", "cut off in\n```python\nprint("),
    said("user", "thanks"),
]


@pytest.fixture
def store(claw):
    """Calls one method of the real store."""

    def call(method, *arguments):
        async def run():
            async with claw.run(serve=None) as running:
                return await getattr(running.host.store, method)(*arguments)

        return trio.run(run)

    return call


@pytest.fixture
def main(store):
    return store("create_session", MAIN, "main", TALK)


def keys(printed):
    return [session["key"] for session in json.loads(printed.out)["sessions"]]


@pytest.mark.slow
def test_listing(claw, cli, store):
    claw.set("agents.list", [{"id": "main"}, {"id": "work"}])
    assert "No sessions" in cli("sessions").out
    claw.clock.advance(-7200)
    old = store("create_session", "agent:main:old", "main", TALK)
    claw.clock.advance(7200)
    store("create_session", MAIN, "main", TALK[:1])
    store("create_session", "agent:work:main", "work", TALK[:1])

    assert keys(cli("sessions", "--json")) == [MAIN, old.key]
    assert keys(cli("sessions", "list", "--agent", "Work", "--json")) == ["agent:work:main"]
    assert keys(cli("sessions", "--all-agents", "--active", "60", "--json")) == [
        "agent:work:main",
        MAIN,
    ]
    assert cli("sessions").out.splitlines()[2].split()[-3:] == ["6", "0", old.id]
    limited = cli("sessions", "--limit", "1").out
    assert old.key not in limited and "Raise --limit" in limited
    assert "Name one of: main, work" in cli("sessions", "--agent", "wrok", code=1).err


def test_a_session_is_named_by_key_name_or_id(cli, main):
    for name in (MAIN, "Main", main.id):
        assert json.loads(cli("sessions", "show", name, "--json").out)["sessionId"] == main.id
    for name, meant in [("mainn", MAIN), ("agent:mian:main", MAIN), (main.id[:8], main.id)]:
        assert f'Did you mean "{meant}"?' in cli("sessions", "show", name, code=1).err
    assert "Did you mean" not in cli("sessions", "show", "agent:main:zzz", code=1).err


@pytest.mark.parametrize(("name", "complaint"), [("", "is empty"), ("caf\udce9", "not UTF-8")])
def test_a_name_that_cannot_be_one_is_refused(cli, name, complaint):
    for arguments in (["show", name], ["fork", "main", name], ["delete", "main", "--agent", name]):
        assert complaint in cli("sessions", *arguments, code=2).err


def test_a_bare_name_that_several_agents_have_is_not_guessed(claw, cli, store):
    claw.set("agents.entries", {"home": {}, "work": {}})
    for agent in ("home", "work"):
        store("create_session", f"agent:{agent}:main", agent, TALK[:1])
    assert "Several sessions" in cli("sessions", "delete", "main", "--yes", code=1).err
    assert "agent:work:main" in cli("sessions", "show", "main", "--agent", "work").out


def test_show_numbers_messages_shortens_results_and_defuses_control_characters(cli, main):
    text = cli("sessions", "show", "main").out
    assert "1. user" in text and "天气?" in text and "4. look error" in text
    assert "see --full" in text and "last" not in text
    assert "\x1b" not in text and "\x9b" not in text and "wet" in text
    assert "last" in cli("sessions", "show", "main", "--full").out
    last = json.loads(cli("sessions", "show", "main", "--last", "2", "--json").out)
    assert [entry["number"] for entry in last["entries"]] == [5, 6]


def test_a_jsonl_export_gives_the_entries_back(cli, main, store):
    header, *lines = cli("sessions", "export", "main").out.splitlines()
    assert json.loads(header).items() >= {"version": 1, "key": MAIN}.items()
    stored = [e.model_copy(update={"at": round(1000 * e.at)}) for e in store("entries", main.id)]
    assert [Entry.model_validate_json(line) for line in lines] == stored


def test_a_markdown_export_keeps_every_message_apart_and_replaces_no_file(claw, cli, main):
    cli("sessions", "export", "main", "-o", "talk.md")
    text = (path := claw.home / "talk.md").read_text("utf-8")
    assert MarkdownIt().render(text).count("<h2>") == len(TALK)
    assert path.stat().st_mode & 0o777 == 0o600
    assert cli("sessions", "export", "main", "--format", "markdown").out == text

    path.write_text("mine")
    assert "--force" in cli("sessions", "export", "main", "-o", "talk.md", code=1).err
    assert path.read_text() == "mine"
    cli("sessions", "export", "main", "-o", "talk.md", "--force")
    assert path.read_text("utf-8") == text
    assert (
        "no/a.md cannot be written"
        in cli("sessions", "export", "main", "-o", "no/a.md", code=1).err
    )


def test_no_secret_is_printed(claw, cli, store):
    secret = claw.env["SOME_TOKEN"] = 'tok-"-0123456789'
    call = ToolCall(id="1", name="exec", arguments={"command": secret})
    store("create_session", MAIN, "main", [Entry(role="assistant", content=(call,))])
    for command in ("show", "export"):
        printed = cli("sessions", command, "main").out
        assert "[redacted]" in printed and "0123456789" not in printed


def test_a_fork_never_separates_a_call_from_its_result(cli, main, store):
    entries = store("entries", main.id)
    for at, copied in [(1, 1), (2, 4), (3, 4), (5, 5)]:
        made = json.loads(
            cli("sessions", "fork", "main", f"Try{at}", "--at", str(at), "--json").out
        )
        assert (made["key"], made["messages"]) == (f"agent:main:try{at}", copied)
    assert store("entries", made["sessionId"]) == entries[:5]


def test_a_fork_keeps_settings_and_takes_no_name_that_is_in_use(cli, main, store):
    store("configure_session", MAIN, "main", {"thinking": "high"})
    for number in (1, 2):
        assert f"--session agent:main:main-fork-{number}" in cli("sessions", "fork", "main").out
    fork = store("session", "agent:main:main-fork-2")
    assert (fork.settings, fork.entries) == ({"thinking": "high"}, len(TALK))
    assert "already" in cli("sessions", "fork", "main", "main-fork-1", code=1).err
    assert "no message 7" in cli("sessions", "fork", "main", "--at", "7", code=1).err
    assert "no agent" in cli("sessions", "fork", "main", "agent:nobody:x", code=1).err


def test_delete_needs_a_yes_and_takes_the_transcripts_too(claw, cli, main, store):
    transcript = claw.state / "python" / "transcripts" / f"{main.id}.jsonl"
    store("reset_session", MAIN)
    assert "--yes" in cli("sessions", "delete", "main", code=1, input=b"y\n").err
    assert "earlier history" in cli("sessions", "delete", main.id, "--yes", code=1).err
    assert transcript.exists()
    assert json.loads(cli("sessions", "delete", "main", "--yes", "--json").out)["ok"]
    assert not transcript.exists()
    assert store("session", main.id) is None


@pytest.mark.parametrize(("typed", "deleted"), [(b"y\n", True), (b"\n", False)])
def test_delete_asks_at_a_terminal(claw, main, store, typed, deleted):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, typed)
    command = [*claw.command, "sessions", "delete", "main"]
    done = subprocess.run(command, env=claw.env, stdin=terminal, capture_output=True, text=True)
    os.close(keyboard)
    os.close(terminal)
    assert f"Erase {MAIN} (6 messages" in done.stderr
    assert (done.returncode == 0, store("session", MAIN) is None) == (deleted, deleted)
