"""hookspecs.md and its examples, the code in the README and docs/plugins.md, and the links."""

import inspect
import json
import re
import runpy
from pathlib import Path

import pytest

from openclaw import Chat, Host, Model, Reply, Sender, services, tool
from openclaw.hookspecs import SPECS
from openclaw.manifest import _FIELDS
from openclaw.testing import Installation, calls, until

ROOT = Path(__file__).parents[2]
MANUAL = (ROOT / "docs/plugins.md").read_text("utf-8")


class Shell:
    @tool
    async def exec(self, command: str):
        """Say the command back."""
        return command


def test_the_references_are_up_to_date():
    generator = runpy.run_path(str(ROOT / "docs/generate_reference.py"))
    stale = [f.name for f, text in generator["pages"]().items() if f.read_text("utf-8") != text]
    assert not stale, f"Run: {generator['COMMAND']}"


async def test_the_example_test_of_the_channels_page_passes(tmp_path):
    [code] = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/channels.md").read_text("utf-8"), re.S
    )
    (file := tmp_path / "example.py").write_text(code, "utf-8")
    example = runpy.run_path(str(file))["test_a_reply_outlives_a_refusal"]
    # A reader's pytest has no trio_mode, as ours does.
    assert [mark.name for mark in example.pytestmark] == ["trio"]
    await example(Installation(tmp_path / "home"))


async def ingest(claw, chat):
    notes = [await chat.host.receive(chat.message(text)) for text in ("// milk", "milk")]
    assert [admission.status for admission in notes] == ["dropped", "accepted"]


async def dedupe(claw, chat):
    async def status(text):
        return (await chat.host.receive(chat.message(text))).status[0]

    assert [await status(text) for text in ("ALERT a", "ALERT a", "hi", "hi")] == [*"adaa"]
    claw.trio_clock.jump(300)
    assert await status("ALERT a") == "a"


async def authorize(claw, chat):
    admission = await chat.host.receive(chat.message("hi", sender=Sender(id="1", is_bot=True)))
    assert (admission.reason, (await chat.ask("hi")).status) == ("bots are not welcome", "answered")


async def route(claw, chat):
    keys = [(await chat.ask(text)).session_key for text in ("#diary rain", "rain")]
    assert keys == ["chat:diary", "chat"]


async def build_context(claw, chat):
    await chat.ask("How far?")
    [request] = claw.model.requests
    assert "metric" in request.system and request.history[0].notes == ("Sent through test.",)


async def select_model(claw, chat):
    claw.model.models.append(Model(provider="scripted", id="cheap"))
    outcomes = [await chat.ask("hi"), await chat.ask("hi", sender=Sender(id="ann"))]
    assert [outcome.model for outcome in outcomes] == ["scripted/main", "scripted/cheap"]


async def call_model(claw, chat):
    claw.model.models = [Model(provider="echo", id="any")]
    assert (await chat.ask("hi")).reply.text == "You said: hi"


async def before_tool(claw, chat):
    claw.model.script = [calls("exec", command="git log"), calls("exec", command="git push")]
    await chat.say("publish")
    [approval] = await until(chat.host.store.approvals)
    assert (claw.model.results, approval.ask.detail) == (["git log"], "git push")


async def run_tool(claw, chat):
    claw.model.script = [calls("exec", command="Visa 4111 1111 1111 1111.")]
    await chat.ask("look")
    assert claw.model.results == ["Visa [a card number]."]


async def format_reply(claw, chat):
    heard = []
    with chat.host.watch(heard.append):
        assert (await chat.ask("hi")).reply.text == "ok 🦞"
    assert [news.text for news in heard if news.kind == "text"] == ["ok"]


async def deliver(claw, chat):
    await chat.host.send(Chat(channel="folder", id="1"), Reply(text="Dear Ann"), key="a/b")
    await until(lambda: chat.host.store.events(kind="part.sent"))
    assert (claw.state / "python/letters/a%2Fb-0.md").read_text() == "Dear Ann"


async def persist(claw, chat):
    claw.model.script = [calls("exec", command="ls")] * 2
    await chat.ask("look", deliver=False)
    events = await chat.host.store.events()

    async def caught_up():
        return (await chat.host.persisted())["example"] == events[-1].seq

    await until(caught_up)
    await runpy.run_path(str(ROOT / "extensions/examples/hooks/persist.py"))["persist"](
        events, chat.host
    )
    assert (await chat.host.store.get("tool-counts", "exec"))["calls"] == 2


async def lifespan(claw, chat):
    claw.trio_clock.jump(2 * 3600)
    outcome = await chat.ask("/uptime", metadata={"command": "uptime"})
    assert outcome.reply.text == "Up for 2 hours."


@pytest.mark.parametrize("hook", [*SPECS, "lifespan"])
async def test_each_hooks_example_has_its_effect(hook, claw):
    claw.extension("example", (ROOT / f"extensions/examples/hooks/{hook}.py").read_text("utf-8"))
    async with claw.run({"shell": Shell}, serve="all") as chat:
        assert "example" in dict(chat.host.implementations(hook))
        await globals()[hook](claw, chat)


@pytest.fixture
def files(tmp_path):
    """Each code block of the manual, saved under the name in its first line or just above it."""
    names = []
    for above, block in re.findall(r"(?:\n`(\S+)`:\n\n)?```\w+\n(.*?)```", MANUAL, re.DOTALL):
        names.append(above or re.match(r"# (\S+)\n", block)[1])
        (path := tmp_path / "manual" / names[-1]).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(block, "utf-8")
    tested = {"house_rules.py", "dice.py", "test_dice.py", "shopping", "seams.py", "door.py"}
    assert {name.partition("/")[0] for name in names} == tested
    return tmp_path / "manual"


@pytest.fixture
def installed(files, tmp_path):
    """An installation with all the bundled plugins, and one from the manual."""

    def install(name):
        claw = Installation(tmp_path / "whole")
        claw.set("plugins.load.paths", [str(files / name)])
        return claw

    return install


async def test_the_manuals_one_file_plugin(installed):
    claw = installed("house_rules.py")
    claw.model.script = [calls("exec", command="echo git push"), "I may not."]
    async with claw.run() as chat:
        assert (await chat.ask("push")).reply.text == "I may not. 🦞"
    assert claw.model.results == ["Denied: pushing is for people"]


async def test_the_manuals_tool_and_its_test(files, tmp_path):
    test = runpy.run_path(str(files / "test_dice.py"))
    claw = inspect.unwrap(test["claw"])(Installation(tmp_path / "dice"))
    async with claw.run() as chat:
        await test["test_a_die_with_one_side"](chat, claw.model)


@pytest.mark.slow
async def test_the_manuals_package(installed):
    claw = installed("shopping")
    claw.env["CARD"] = "0123456789"
    claw.set("plugins.entries.shopping.config.loyaltyToken", "${CARD}")
    claw.model.script = [calls("buy", item="tea")]
    async with claw.run() as chat:
        await chat.ask("We need tea.")
        assert (await chat.ask("/shopping")).reply.text == "At the market, with your card: tea"
    assert json.loads(claw.cli("shopping", "--json").stdout) == {"items": ["tea"]}


async def test_the_manuals_four_seams(installed):
    claw = installed("seams.py")
    claw.model.script = ["At noon.", "They come at noon.", "Done."]
    async with claw.run() as chat:
        replies = [(await chat.ask(t)).reply.text for t in ("ping", "ETA?", "Sum up and go on.")]
    first, _, last = claw.model.requests
    assert replies == ["pong", "At noon.", "Done."]
    assert first.history[0].text == "ETA?\n\n(ETA: time of arrival)"
    assert [entry.text for entry in last.history] == ["They come at noon.", "Sum up and go on."]
    assert "2 entries came before." in last.history[-1].notes


def test_the_manuals_check(claw, files, run_main):
    claw.extension("door", (files / "door.py").read_text())
    claw.set("plugins.deny", [])
    claw.env["OPENCLAW_GATEWAY_PORT"] = "0"
    assert "door: It has no key." in run_main("doctor", code=1).out


def test_the_manual_names_every_service_host_method_and_manifest_key():
    kinds = [kind for kind in vars(services).values() if inspect.isclass(kind)]
    names = [kind.__name__ for kind in kinds if services.Service in kind.__mro__[1:]]
    names += [name for name in vars(Host) if not name.startswith("_") and name != "open"]
    missing = [name for name in [*names, *_FIELDS] if not re.search(rf"`{name}[`(]", MANUAL)]
    assert not missing, f"Add these to docs/plugins.md: {missing}"


async def test_the_readmes_plugin(tmp_path):
    claw = Installation(tmp_path)
    readme = (ROOT / "README.md").read_text("utf-8")
    claw.extension("house_rules", re.search(r"```python\n(.*?)```", readme, re.DOTALL)[1])
    claw.model.script = [calls("exec", command="echo git push"), calls("free_space")]
    async with claw.run() as chat:
        await chat.ask("push, and look at the disk")
    refusal, space = claw.model.results
    assert refusal == "Denied: pushing is for people" and re.fullmatch(r"\d+ GB", space)


def test_every_link_between_pages_leads_somewhere():
    def prose(page):
        return re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.DOTALL | re.MULTILINE)

    def anchors(page):
        headings = re.findall(r"^#+ (.*)", re.sub(r"\]\(.*?\)", "", prose(page)), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    patterns = ("*.md", "docs/*.md", "extensions/*.md", "plugins/*/*/README.md")
    broken = []
    for page in (page for pattern in patterns for page in ROOT.glob(pattern)):
        text = re.sub(r"(?<!\[)`[^`\n]*`", "", prose(page))
        for name, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", text):
            target = page.parent / name if name else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.relative_to(ROOT)}: {name}#{anchor}")
    assert broken == []


async def test_the_manual_lists_every_chat_command_and_tool(tmp_path):
    async with Installation(tmp_path).run() as chat:
        commands = chat.host.services(services.Command)
    names = [name for command in commands for name in (command.name, *command.aliases)]
    page = (ROOT / "docs/chat-commands.md").read_text("utf-8")
    assert names and [name for name in names if f"`/{name}`" not in page] == []

    manifests = [json.loads(file.read_bytes()) for file in ROOT.glob("plugins/*/*/*/plugin.json")]
    tools = [name for manifest in manifests for name in manifest.get("tools", ())]
    page = (ROOT / "docs/policy.md").read_text("utf-8")
    unlisted = [name for name in tools if f"`{name}`" not in page]
    assert tools and [name for name in unlisted if not name.startswith("sessions_")] == []
