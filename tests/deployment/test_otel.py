import json
import sys

import pytest

from openclaw import Ask, ModelError, ModelResponse, Text, Usage, hookimpl
from openclaw.testing import LoopbackServer, Response, calls, until

WHY = "the extra `otel` is not installed"
service = pytest.importorskip(
    "opentelemetry.proto.collector.trace.v1.trace_service_pb2", reason=WHY
)
conventions = pytest.importorskip("opentelemetry.semconv._incubating.attributes.gen_ai_attributes")
KEY = "sk-0123456789abcdef"


class Collector(LoopbackServer):
    def __init__(self):
        self.status, self.batches = 200, []
        super().__init__(self._respond)

    def _respond(self, request):
        if (status := self.status) is None:
            self.closing.wait()
        elif status == 200:
            self.batches += service.ExportTraceServiceRequest.FromString(
                request.body
            ).resource_spans
        return Response(status=status or 503)

    @property
    def spans(self):
        spans = (s for batch in self.batches for scope in batch.scope_spans for s in scope.spans)
        return sorted(spans, key=lambda span: span.start_time_unix_nano)


def facts(holder):
    return {a.key: getattr(a.value, a.value.WhichOneof("value")) for a in holder.attributes}


@pytest.fixture
def collector(claw, module_of, monkeypatch):
    """Spans go in one batch as the host closes, however long the turns and that send take."""
    monkeypatch.setattr(module_of("diagnostics-otel", ""), "LAST_SEND_SECONDS", 60)
    with Collector() as collector:
        claw.env["SOME_API_KEY"] = KEY
        claw.set("diagnostics.otel", {"enabled": True, "endpoint": f"{collector.url}/otlp/"})
        claw.set("diagnostics.otel.flushIntervalMs", 600_000)
        yield collector


async def test_a_preview_of_the_context_adds_no_trace_of_its_own(claw, collector, model_server):
    async with claw.run(scripted=False) as running:
        assert "tokens" in (await running.ask("/context")).reply.text
    assert [span.name for span in collector.spans] == ["invoke_agent main"]


async def test_a_turn_is_one_trace_that_holds_no_words(claw, collector):
    claw.set("diagnostics.otel.headers", {"x-key": "${SOME_API_KEY}"})
    claw.env |= {"OTEL_SERVICE_NAME": "mine", "OTEL_EXPORTER_OTLP_HEADERS": "a=b%20c,x-key=old"}
    claw.write("private.txt", "private words")
    usage = Usage(input=7, output=3, cache_read=100, cost=0.25)
    claw.model.script = [
        ModelError("private words", kind="rate_limit", retry_after=0),
        calls("read", path="private.txt"),
        calls("private_words"),
        ModelResponse(content=(Text(text="private words"),), usage=usage),
    ]
    async with claw.run() as running:
        outcome = await running.ask("private words")
    [request] = collector.requests
    assert (request.path, request.headers["content-type"]) == (
        "/otlp/v1/traces",
        "application/x-protobuf",
    )
    assert (request.headers["x-key"], request.headers["a"]) == (KEY, "b c")
    assert b"private" not in request.body
    assert facts(collector.batches[0].resource)["service.name"] == "mine"
    root, *inside = collector.spans
    assert root.name == "invoke_agent main" and not root.parent_span_id
    assert facts(root)["gen_ai.conversation.id"] == outcome.session_id
    assert {(s.trace_id, s.parent_span_id) for s in inside} == {(root.trace_id, root.span_id)}
    assert [(span.name, facts(span).get("error.type")) for span in inside] == [
        ("chat main", "rate_limit"),
        ("chat main", None),
        ("execute_tool read", None),
        ("chat main", None),
        ("execute_tool unknown", "tool_error"),
        ("chat main", None),
    ]
    last = inside[-1]
    assert last.kind == last.SPAN_KIND_CLIENT
    assert inside[0].status.code == last.status.STATUS_CODE_ERROR
    assert [facts(last)[f"gen_ai.usage.{way}_tokens"] for way in ("input", "output")] == [107, 3]
    used = {key for span in collector.spans for key in facts(span) if key.startswith("gen_ai.")}
    assert used <= {name for name in vars(conventions).values() if isinstance(name, str)}


async def test_words_are_sent_when_asked_for_but_never_a_secret(claw, collector):
    claw.set("diagnostics.otel.captureContent", True)
    claw.write("notes.txt", f"the key is {KEY}")
    claw.model.script = [calls("read", path="notes.txt"), "x" * 7990 + KEY]
    async with claw.run() as running:
        await running.ask(f"is it {KEY}?")
    assert KEY[:8].encode() not in b"".join(request.body for request in collector.requests)
    _, first, tool, second = map(facts, collector.spans)
    [asked] = json.loads(first["gen_ai.input.messages"])
    assert asked == {"role": "user", "parts": [{"type": "text", "content": "is it [redacted]?"}]}
    assert json.loads(tool["gen_ai.tool.call.arguments"]) == {"path": "notes.txt"}
    assert "the key is [redacted]" in tool["gen_ai.tool.call.result"]
    assert [message["role"] for message in json.loads(second["gen_ai.input.messages"])] == ["tool"]
    [answer] = json.loads(second["gen_ai.output.messages"])
    assert answer["parts"][0]["content"].endswith("x[redacted]")


async def test_a_turn_keeps_its_trace_across_an_approval(claw, collector):
    class Careful:
        @hookimpl
        async def before_tool(self):
            return Ask(reason="careful")

    claw.model.script = [calls("write", path="a", content="b")]
    async with claw.run({"careful": Careful()}) as running:
        turn = await running.say("go")
        [approval] = await until(running.host.store.approvals)
        await running.host.answer(approval.id, allowed=True, by="owner")
        await running.host.outcome(turn)
    roots = [span for span in collector.spans if not span.parent_span_id]
    assert [facts(root)["openclaw.outcome"] for root in roots] == ["parked", "answered"]
    assert len({span.trace_id for span in collector.spans}) == 1


async def test_settings_take_effect_with_the_next_turn(claw, collector):
    async with claw.run() as running:
        for key, off, on in [
            ("diagnostics.otel.sampleRate", 0, 1),
            ("diagnostics.otel.traces", False, True),
            ("diagnostics.enabled", False, True),
        ]:
            claw.set(key, off)
            running.host.reload()
            assert (await running.ask("untraced")).status == "answered"
            claw.set(key, on)
        claw.set("diagnostics.otel.tracesEndpoint", f"{collector.url}/exactly")
        running.host.reload()
        await running.ask("traced")
    assert [span.name for span in collector.spans] == ["invoke_agent main", "chat main"]
    assert collector.requests[0].path == "/exactly"


@pytest.mark.slow
async def test_a_failing_collector_is_named_and_then_gets_what_waited(
    claw, collector, problems, monkeypatch
):
    monkeypatch.undo()  # the host closes while the collector hangs
    claw.set("diagnostics.otel.flushIntervalMs", 0)
    collector.status = 503
    async with claw.run() as running:
        await running.ask("hi")
        assert "answered 503" in await until(lambda: problems(running.host, "otel"))
        collector.status = 200
        await until(lambda: collector.spans)
        assert len(collector.spans) == 2

        collector.status, sent = None, len(collector.requests)
        await running.ask("hi")
        await until(lambda: len(collector.requests) > sent)
        assert (await running.ask("while it hangs")).status == "answered"
        assert not await problems(running.host, "otel"), "that send has not even timed out"


async def test_a_wrong_endpoint_names_its_key(claw, collector, caplog):
    claw.set("diagnostics.otel.endpoint", "collector:4318")
    async with claw.run() as running:
        assert (await running.ask("hi")).status == "answered"
    assert "Write diagnostics.otel.endpoint as a URL" in caplog.text


@pytest.mark.slow
def test_without_the_extra_the_remedy_is_named(claw, collector, model_server):
    claw.use(model_server)
    hide = "import sys; sys.modules['opentelemetry'] = None; import openclaw.__main__"
    claw.command = [sys.executable, "-c", f"{hide}; openclaw.cli.main.main()"]
    done = claw.cli("agent", "--local", "-m", "hi")
    assert "pip install '.[otel]'" in done.stderr and done.stdout.strip() == "ok"
