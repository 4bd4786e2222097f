"""CPU time at 1, 10 and 100 times an input's usual size: python tests/benchmarks/sizes.py [WORD]

Growth is what the step from 10 to 100 adds, over what the step from 1 to 10 adds: 10 if the cost is
linear, 100 if it is quadratic. The exit code is 1 if any is above 30. WORD picks rows.
All of them take about two minutes of one core.
"""

import gc
import json
import sys
import tempfile
import time
from contextlib import asynccontextmanager, contextmanager
from functools import partial
from pathlib import Path

import trio
import trio.lowlevel
from trio.testing import MockClock

from openclaw import Delta, ModelResponse, Text, hookimpl
from openclaw.testing import Installation, calls, until
from openclaw.testing.channel import MemoryChannel

SCALES, STEEPEST = (1, 10, 100), 30
NOISE_SECONDS = 0.01
"""A smaller step says nothing about growth."""
QUICK_SECONDS, TRIES = 0.5, 3
"""Of what is that quick, the best try counts, since noise would decide its growth."""
PIECE, PIECES_A_SECOND = 20, 20
PROSE = "Pack the tent, then check the forecast for Tuesday. 明天见 🙂 See you at 9:30!\n"
MARKDOWN = (
    "## A step\n\nSome **bold** words, `code` and a [link](https://example.org/a_b). That is all."
    "\n\n- one\n- two\n\n```python\nprint('hello')\n```\n\n| a | b |\n|---|---|\n| 1 | 2 |\n\n"
)


def filled(pattern, size):
    return pattern * (size // len(pattern))


class Meter:
    seconds = 0.0

    @contextmanager
    def running(self):
        gc.collect()
        started = time.process_time()
        yield
        self.seconds = time.process_time() - started


class Speaker:
    """Streams a text at a model's pace, on a clock that it moves itself."""

    def __init__(self, text):
        self.text = text

    @hookimpl(tryfirst=True)
    async def call_model(self, request, emit):
        if request.history[-1].text != "go":
            return None
        for at in range(0, len(self.text), PIECE):
            await emit(Delta(text=self.text[at : at + PIECE]))
            trio.lowlevel.current_clock().jump(1 / PIECES_A_SECOND)
            await trio.lowlevel.checkpoint()
        return ModelResponse(content=(Text(text=self.text),))


@asynccontextmanager
async def chatting(claw, **plugins):
    """Gives a function that has a message answered, on a platform that is like Telegram."""
    claw.set("channels.memory.allowFrom", ["owner"])
    claw.set("commands.ownerAllowFrom", ["memory:owner"])
    platform = MemoryChannel(markup="telegram-html", limit=4096)
    async with claw.run({"platform": platform, **plugins}, serve="all", drain_seconds=0) as running:

        async def is_sent():
            trio.lowlevel.current_clock().jump(1)
            return not (await running.host.store.backlog())["unsent"]

        async def ask(text):
            [turn] = (await platform.say("owner", text)).turn_ids
            outcome = await running.host.outcome(turn)
            assert outcome.status == "answered", outcome.reply.text
            await until(is_sent)

        await ask("hello")
        yield ask


async def message(pattern, claw, size, meter):
    async with chatting(claw) as ask:
        with meter.running():
            await ask(f"Read this: {filled(pattern, size)} and tell me.")


async def reply(pattern, claw, size, meter, *, blocks=False):
    claw.set("agents.defaults.blockStreamingDefault", "on" if blocks else "off")
    async with chatting(claw, speaker=Speaker(f"Here: {filled(pattern, size)} done.")) as ask:
        with meter.running():
            await ask("go")


def crowded_config(claw, size):
    """So many agents, each with a route, a sender, a secret, a warning and a comment."""
    names = [f"agent{n}" for n in range(size)]
    peers = [{"channel": "telegram", "peer": {"kind": "group", "id": name}} for name in names]
    config = {
        "agents": {"list": [{"id": name, "workspace": f"~/{name}", "old": 1} for name in names]},
        "bindings": [{"agentId": peer["peer"]["id"], "match": peer} for peer in peers],
        "channels": {"telegram": {"allowFrom": names, "groups": {name: {} for name in names}}},
        "skills": {"entries": {name: {"apiKey": f"sk-{name}-0123456789"} for name in names}},
    }
    claw.config_path.write_text(json.dumps(config, indent=2).replace("{\n", "{ // a note\n"))


async def config_checked(claw, size, meter):
    crowded_config(claw, size)
    with meter.running():
        assert "error" not in {problem.level for problem in claw.config().check()}


async def config_edited(claw, size, meter):
    crowded_config(claw, size)
    config = claw.config()
    with meter.running():
        config.edit({"agents.entries.agent0.workspace": "~/elsewhere"})


async def workspace_files(claw, size, meter):
    async with chatting(claw) as ask:
        for name in ("AGENTS.md", "SOUL.md", "USER.md", "MEMORY.md"):
            claw.write(name, filled(PROSE, size))
        with meter.running():
            await ask("When do I pack the tent?")


async def workspace_searched(claw, size, meter):
    for n in range(size):
        claw.write(f"skills/s{n}/SKILL.md", f"---\nname: s{n}\ndescription: Does {n}.\n---\nDo it.")
        claw.write(f"memory/note-{n}.md", f"# Note {n}\n\n{filled(PROSE, 1000)}")
    with meter.running():
        async with chatting(claw) as ask:
            claw.model.script = [calls("memory_search", query="tent"), calls("grep", pattern="zz")]
            await ask("Look for it.")
    assert "memory/note-" in claw.model.results[0], claw.model.results


async def workspace_patched(claw, size, meter):
    file = claw.write("a.txt", "".join(f"line {n}\n" for n in range(size)))
    hunks = "".join(f"@@\n-line {n}\n+LINE {n}\n" for n in range(0, size, 20))
    patch = f"*** Begin Patch\n*** Update File: a.txt\n{hunks}*** End Patch"
    async with chatting(claw) as ask:
        claw.model.script = [calls("apply_patch", input=patch)]
        with meter.running():
            await ask("Change it.")
    assert file.read_text().startswith("LINE 0"), claw.model.results


CASES = [
    ("Message: prose", 2000, "characters", partial(message, PROSE)),
    ("Message: one word", 2000, "characters", partial(message, "a")),
    ("Message: blanks", 2000, "characters", partial(message, " \n")),
    ("Message: directives and brackets", 2000, "characters", partial(message, "/a b <[(@")),
    ("Reply: Markdown, previewed", 2000, "characters", partial(reply, MARKDOWN)),
    ("Reply: Markdown, in blocks", 2000, "characters", partial(reply, MARKDOWN, blocks=True)),
    ("Reply: one word", 2000, "characters", partial(reply, "a")),
    ("Reply: marks that never close", 2000, "characters", partial(reply, "*a [b <c _d ")),
    ("Config: read and checked", 20, "agents", config_checked),
    ("Config: one value edited", 20, "agents", config_edited),
    ("Workspace: the prompt's files", 5000, "characters", workspace_files),
    ("Workspace: start and search", 20, "skills and notes", workspace_searched),
    ("Workspace: a patch", 400, "lines", workspace_patched),
]


def cost(case, size):
    with tempfile.TemporaryDirectory() as home:
        trio.run(case, Installation(Path(home)), size, meter := Meter(), clock=MockClock(rate=1))
    return meter.seconds


def least_cost(case, size):
    costs = [cost(case, size)]
    while len(costs) < TRIES and costs[0] < QUICK_SECONDS:
        costs.append(cost(case, size))
    return min(costs)


def main(word=""):
    print("| Input | Usual size | 1x, ms | 10x, ms | 100x, ms | Growth |\n" + "|---" * 6 + "|")
    steepest = 0
    for name, usual, unit, case in CASES:
        if word in name:
            cost(case, usual)  # imports
            costs = [least_cost(case, usual * scale) for scale in SCALES]
            growth = (costs[2] - costs[1]) / max(costs[1] - costs[0], NOISE_SECONDS)
            steepest = max(steepest, growth)
            cells = " | ".join(f"{1000 * seconds:,.0f}" for seconds in costs)
            print(f"| {name} | {usual:,} {unit} | {cells} | {max(growth, 0):.0f} |", flush=True)
    return steepest > STEEPEST


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
