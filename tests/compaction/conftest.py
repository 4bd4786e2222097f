import pytest

from openclaw import Model, ModelError, ToolResult, tool

BYSTANDERS = (
    "skills", "skill-folders", "skill-manager", "memory", "memory-core", "media", "transcripts",
    "shell", "web-fetch", "exec-policy", "approvals", "streaming", "markup", "openai-api", "rpc",
    "tools-api", "litellm", "local", "local-embeddings",
)  # fmt: skip
"""Off, since these tests take many turns. Those in tests/economy run with every plugin."""


class Talk:
    """A scripted model with a real window, which counts a token for every four bytes."""

    def __init__(self, claw):
        self._claw, self.answers = claw, []
        self.summary, self.notes = "They talked.", "NO_REPLY"
        self.refusal = "prompt is too long"
        self.refused = 0
        claw.model.otherwise = self._answer
        self.window(20_000)

    def window(self, configured, real=None, name="main"):
        self._claw.model.models = [Model(provider="scripted", id=name, context_window=configured)]
        self.real = real or configured

    def set(self, path, value):
        self._claw.set(f"agents.defaults.compaction.{path}", value)

    def asked(self, purpose="turn"):
        return [request for request in self._claw.model.requests if request.purpose == purpose]

    def shown(self, request=None):
        request = request or self.asked()[-1]
        said = [f"{' '.join(entry.notes)} {entry.text}" for entry in request.history]
        return "\n".join([request.system, *said])

    def filler(self, tokens, label=""):
        return f"{label} " + "lorem ipsum " * (tokens // 3)

    async def fill(self, running, compactions=1, **fields):
        """Chat until that many more summaries have been stored."""
        for number in range(60):
            outcome = await running.ask(self.filler(5000, f"part-{number}"), **fields)
            assert outcome.status == "answered", outcome.reply.text
            entries = await running.host.store.entries(outcome.session_id)
            if sum(entry.role == "summary" for entry in entries) >= compactions:
                return entries
        raise AssertionError("it was never compacted")

    def _answer(self, request):
        if len(self.shown(request).encode()) // 4 > self.real:
            self.refused += 1
            return ModelError(self.refusal, kind="overflow")
        if request.purpose == "turn":
            return self.answers.pop(0) if self.answers else "ok"
        step = self.summary if request.purpose == "summary" else self.notes
        return step(request) if callable(step) else step


class Tools:
    @tool(guest_safe=True)
    async def dump(self, label: str, characters: int, source: str = "") -> ToolResult:
        """Gives text."""
        half = "data " * (characters // 10)
        return ToolResult(
            text=f"{label}-start {half}{label}-middle {half}{label}-end", untrusted=source
        )


@pytest.fixture
def talk(claw):
    claw.set("plugins.entries", {plugin: {"enabled": False} for plugin in BYSTANDERS})
    return Talk(claw)


@pytest.fixture
def tools():
    return {"dumper": Tools}
