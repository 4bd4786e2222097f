"""Chat Completions."""

from openclaw import Usage

from .errors import ApiError
from .fields import Fields
from .question import ROLES, Question
from .turns import Answer
from .wire import Json, Wire, event, function_of

FINISH_REASONS = {"length": "length", "filtered": "content_filter"}


class ChatWire(Wire):
    def _read(self, body: Fields) -> Question:
        question = Question.read(body, "openai", "max_tokens", "max_completion_tokens")
        if body.data.get("n") not in (None, 1):
            raise body.wrong("n", "must be 1, since each answer may run tools. Ask several times")
        if body.data.get("functions"):
            raise body.wrong("functions", "is not supported. Send them as `tools`")
        body.need("messages", list)
        for message in body.each("messages"):
            if (role := message.choice("role", (*ROLES, "tool"))) == "tool":
                question.add_result(message.need("tool_call_id", str), message, "content")
                continue
            question.add_message(role, message)
            for call in message.each("tool_calls") if role == "assistant" else ():
                question.add_call(call.need("id", str), call.inner("function"))
        question.check_ending(body, "messages")
        question.add_tools(body)
        wanted = body.inner("response_format")
        question.add_format(wanted, wanted.inner("json_schema").get("schema", dict))
        question.add_effort(body, "reasoning_effort")
        self._streams_usage = body.inner("stream_options").get("include_usage", bool)
        return question

    def whole(self, answer: Answer) -> Json:
        message: Json = {"role": "assistant", "content": answer.text, "refusal": None}
        if answer.calls:
            message |= {"content": answer.text or None, "tool_calls": _calls(answer)}
        choice = {"index": 0, "message": message, "finish_reason": _finish_reason(answer)}
        return self._head("chat.completion") | {"choices": [choice], "usage": _usage(answer.usage)}

    def opening(self) -> str:
        return self._chunk({"role": "assistant", "content": ""})

    def piece(self, text: str) -> str:
        return self._chunk({"content": text})

    def closing(self, answer: Answer) -> str:
        calls = enumerate(_calls(answer))
        events = [self._chunk({"tool_calls": [call | {"index": at}]}) for at, call in calls]
        events.append(self._chunk({}, _finish_reason(answer)))
        if self._streams_usage:
            counted = {"choices": [], "usage": _usage(answer.usage)}
            events.append(event(self._head("chat.completion.chunk") | counted))
        return "".join(events)

    def failure(self, error: ApiError) -> str:
        return event({"error": error.body()})

    def _head(self, kind: str) -> Json:
        name, model = f"chatcmpl-{self.turn_id}", self.question.model
        return {"id": name, "object": kind, "created": self._created, "model": model}

    def _chunk(self, delta: Json, finish_reason: str | None = None) -> str:
        choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
        return event(self._head("chat.completion.chunk") | {"choices": [choice]})


def _finish_reason(answer: Answer) -> str:
    return "tool_calls" if answer.calls else FINISH_REASONS.get(answer.stop_reason, "stop")


def _calls(answer: Answer) -> list[Json]:
    return [{"id": c.id, "type": "function", "function": function_of(c)} for c in answer.calls]


def _usage(usage: Usage) -> Json:
    return {
        "prompt_tokens": usage.total - usage.output,
        "completion_tokens": usage.output,
        "total_tokens": usage.total,
        "prompt_tokens_details": {"cached_tokens": usage.cache_read},
    }
