import json

import pytest

pytestmark = pytest.mark.slow


def test_index_and_search(claw):
    claw.write("memory/2026-01-05.md", "The dentist is in room 4417.\x1b[2J")
    done = claw.cli("memory", "index", "--force", "--json")
    [status] = json.loads(done.stdout)
    assert "Reading notes" in done.stderr
    assert (status["agent"], status["notes"], status["embedder"]) == ("main", 1, "none")
    shown = claw.cli("memory", "search", "dentist", "room").stdout
    assert "memory/2026-01-05.md#L1-L1\nThe dentist is in room 4417.\\x1b[2J" in shown
    assert "keywords only" in shown


def test_works_over_another_back_end(claw):
    claw.extension(
        "facts",
        """
        from openclaw import hookimpl
        from openclaw.services import MemoryFindings, Memory, Passage

        class Facts(Memory):
            async def search(self, query, scope, *, limit, quick):
                passage = await self.read(query, scope, start=limit, count=1)
                return MemoryFindings(passages=[passage])

            async def read(self, path, scope, *, start, count):
                return Passage(path=path, start_line=start, end_line=start, text="x", score=1)

        @hookimpl
        async def lifespan():
            yield Facts()
        """,
    )
    done = claw.cli("memory", "search", "--query", "q", "--max-results", "2", "--json")
    [hit] = json.loads(done.stdout)["results"]
    assert (hit["path"], hit["startLine"]) == ("q", 2)


def test_says_how_to_switch_memory_on(claw):
    claw.set("plugins.slots.memory", "none")
    done = claw.cli("memory", "status", check=False)
    assert done.returncode and "openclaw config unset plugins.slots.memory" in done.stderr
