import sys
import threading
import types

import pytest

from openclaw import OpenClawError

HEAD = "from openclaw import hookimpl, tool\n"
FAULTS = {
    "raises": ("1 / 0", "ZeroDivisionError: division by zero (", "broken.py:2)"),
    "lacks a dependency": ("import no_such_module", "no_such_module", "install what provides it"),
    "has bad syntax": ("def (", "SyntaxError", "line 2"),
    "exits": ("raise SystemExit(3)", "exit(3)"),
    "exits when built": ("class Plugin:\n def __init__(self): raise SystemExit(3)", "SystemExit"),
    "exits at start": (
        "@hookimpl\nasync def lifespan():\n raise SystemExit(3)\n yield",
        "SystemExit",
    ),
    "fails at start": ("@hookimpl\nasync def lifespan():\n 1 / 0\n yield", "ZeroDivisionError"),
    "yields no service": ("@hookimpl\nasync def lifespan():\n yield [3]", "only services"),
    "misspells a hook": ("@hookimpl\ndef injest(): ...", 'Did you mean "ingest"?'),
    "misspells an argument": (
        "@hookimpl\ndef ingest(mesage): ...",
        'no argument "mesage"',
        'Did you mean "message"?',
    ),
    "uses asyncio": (
        "import asyncio\n@hookimpl\nasync def lifespan():\n await asyncio.sleep(1)\n yield",
        "runs on trio",
    ),
    "has an untold tool": ("@tool\ndef mute(): ...", "needs a docstring"),
}
GUARD = "\n@hookimpl\ndef before_tool(call): ...\n"


@pytest.mark.parametrize("fault", FAULTS)
async def test_a_broken_plugin_is_set_aside_and_the_rest_go_on(claw, fault):
    source, *reasons = FAULTS[fault]
    claw.extension("broken", HEAD + source)
    async with claw.run() as running:
        assert (await running.ask("hello")).status == "answered"
        for reason in reasons:
            assert reason in running.host.plugin_errors["broken"]


@pytest.mark.parametrize(
    "source",
    [
        *(FAULTS[fault][0] + GUARD for fault in ("raises", "has bad syntax", "fails at start")),
        "@hookimpl\ndef before_tol(call): ...",
        "@hookimpl\ndef format_reply(replly): ...",
    ],
)
async def test_a_broken_guard_stops_everything_until_it_is_disabled(claw, source):
    claw.extension("rules", HEAD + source)
    with pytest.raises(OpenClawError, match=r'guard "rules" is broken.*plugins disable rules'):
        async with claw.run():
            pass
    claw.set("plugins.entries.rules.enabled", False)
    async with claw.run() as running:
        assert (await running.ask("hello")).status == "answered"


@pytest.mark.parametrize("how", ["api", "manifest", "settings", "path", "variable", "link"])
async def test_whatever_may_be_a_guard_and_cannot_load_stops_everything(claw, package, how):
    match how:
        case "api":
            package("rules", guard=True, api=2)
        case "manifest":
            (package("rules") / "plugin.json").write_text('{"guard": true,')
        case "settings":
            package("rules", guard=True, settings={"properties": {"cap": {"type": "number"}}})
            claw.set("plugins.entries.rules.config.cap", "much")
        case "path" | "variable":
            claw.set("plugins.load.paths", ["~/rules.py" if how == "path" else "${UNSET}/rules.py"])
        case "link":
            (claw.state / "extensions").mkdir()
            (claw.state / "extensions/rules").symlink_to("gone")
    with pytest.raises(OpenClawError, match='guard "rules" is broken'):
        async with claw.run():
            pass


@pytest.mark.parametrize(
    ("source", "seconds", "reason"),
    [
        ("import gate\ngate.opened.wait()", 0.3, "importing it took more than 0.3 s"),
        (
            "import gate, trio\n@hookimpl\nasync def lifespan():\n"
            " gate.clock.jump(600)\n await trio.sleep_forever()\n yield",
            600,
            "starting it took",
        ),
    ],
)
async def test_a_plugin_that_hangs_is_given_up_by_every_host(
    claw, monkeypatch, mock_clock, source, seconds, reason
):
    mock_clock.rate = 1
    gate = types.SimpleNamespace(opened=threading.Event(), clock=mock_clock)
    monkeypatch.setitem(sys.modules, "gate", gate)
    claw.extension("stuck", HEAD + source)
    claw.set("plugins.entries.core.config.loadTimeoutSeconds", seconds)
    try:
        for _ in range(2):  # the second must not take the half-imported module for a whole one
            async with claw.run(serve=None) as running:
                assert reason in running.host.plugin_errors["stuck"]
    finally:
        gate.opened.set()


@pytest.mark.parametrize("cause", ["setting", "store"])
async def test_nobody_is_told_to_disable_a_guard_that_is_not_at_fault(claw, cause):
    if cause == "setting":
        claw.set("channels.telegram", {"enabled": False, "dmPolicy": "Pairing"})
        remedy = r'Did you mean "pairing"\? Correct it in .*openclaw.json.$'
    else:
        source = "@hookimpl\nasync def lifespan(host):\n await host.store.get('a', 'b')\n yield"
        claw.extension("rules", HEAD + source + GUARD)
        (claw.config().data_dir() / "store.sqlite").write_bytes(b"junk" * 1000)
        remedy = "is damaged.*move it away to start afresh.$"
    with pytest.raises(OpenClawError, match=remedy):
        async with claw.run():
            pass


async def test_the_remedy_can_be_pasted_into_a_shell(claw, caplog):
    claw.extension("my rules", HEAD + FAULTS["misspells a hook"][0])
    async with claw.run(serve=None):
        assert "\"ingest\"? Mend it, or run: openclaw plugins disable 'my rules'" in caplog.text


async def test_a_schema_that_cannot_be_applied_stops_only_its_plugin(claw, package):
    package("odd", settings={"properties": {"n": {"minimum": "three"}}})
    claw.set("plugins.entries.odd.config.n", 1)
    async with claw.run() as running:
        assert "schema in plugin.json" in running.host.plugin_errors["odd"]


async def test_a_file_named_like_a_library_does_not_replace_it(claw):
    source = """
        import json
        from openclaw import hookimpl

        @hookimpl
        def format_reply(reply):
            return reply.model_copy(update={"text": json.dumps([1])})
    """
    claw.extension("json", source)
    async with claw.run() as running:
        await running.ask("hello")
    assert [part.text for part in running.delivered] == ["[1]"]


async def test_an_idle_plugin_is_never_imported(claw, package):
    package("idle", "1 / 0", kind="channel")
    package("commands-only", "1 / 0", hooks=[])
    async with claw.run() as running:
        assert not running.host.plugin_errors.keys() & {"idle", "commands-only"}
