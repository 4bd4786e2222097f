"""Responses. A response's id is that of its turn, so nothing else needs storing."""

from typing import Any

from openclaw import Usage

from .errors import ApiError
from .fields import Fields
from .question import ROLES, Question
from .turns import Answer
from .wire import Json, Wire, event, function_of

ITEMS = ("message", "function_call", "function_call_output", "reasoning")
INCOMPLETE = {"length": "max_output_tokens", "filtered": "content_filter"}
UNSUPPORTED = {
    "background": "Wait for the answer, or stream it",
    "conversation": "Use `previous_response_id` or `user`",
    "prompt": "Send its text as `instructions`",
}


class ResponsesWire(Wire):
    _events_sent = 0
    _has_message = False

    def _read(self, body: Fields) -> Question:
        question = Question.read(body, "openresponses", "max_output_tokens")
        for name, remedy in UNSUPPORTED.items():
            if body.data.get(name):
                raise body.wrong(name, f"is not supported. {remedy}")
        if previous := body.get("previous_response_id", str):
            question.previous_turn = previous.removeprefix("resp_") or previous
        question.instructions.append(body.get("instructions", str) or "")
        if isinstance(body.data.get("input"), list):
            for item in body.each("input"):
                _read_item(question, item)
        else:
            question.add_message("user", body, "input")
        question.check_ending(body, "input")
        question.add_tools(body)
        wanted = body.inner("text").inner("format")
        question.add_format(wanted, wanted.get("schema", dict))
        question.add_effort(body.inner("reasoning"), "effort")
        return question

    def whole(self, answer: Answer) -> Json:
        reason = INCOMPLETE.get(answer.stop_reason)
        status = "incomplete" if reason else "completed"
        spoke = answer.text or self._has_message or not answer.calls
        output = [self._message(status, [_part(answer.text)])] if spoke else []
        for number, call in enumerate(answer.calls):
            names = {"id": f"fc_{self.turn_id}_{number}", "call_id": call.id}
            output.append({"type": "function_call", "status": status, **names, **function_of(call)})
        return self._response(status) | {
            "output": output,
            "usage": _usage(answer.usage),
            "incomplete_details": reason and {"reason": reason},
        }

    def opening(self) -> str:
        response = self._response("in_progress")
        return "".join(self._event(kind, response=response) for kind in ("created", "in_progress"))

    def piece(self, text: str) -> str:
        return self._open_message() + self._text_event("output_text.delta", delta=text, logprobs=[])

    def closing(self, answer: Answer) -> str:
        response, events = self.whole(answer), []
        for at, item in enumerate(response["output"]):
            if item["type"] == "message":
                events += [
                    self._open_message(),
                    self._text_event("output_text.done", text=answer.text, logprobs=[]),
                    self._text_event("content_part.done", part=item["content"][0]),
                ]
            else:
                events += self._call_events(at, item)
            events.append(self._event("output_item.done", output_index=at, item=item))
        return "".join([*events, self._event(response["status"], response=response)])

    def failure(self, error: ApiError) -> str:
        code = "rate_limit_exceeded" if error.status == 429 else "server_error"
        failed = self._response("failed") | {"error": {"code": code, "message": str(error)}}
        return self._event("failed", response=failed)

    def _open_message(self) -> str:
        if self._has_message:
            return ""
        self._has_message = True
        item = self._message("in_progress", [])
        added = self._event("output_item.added", output_index=0, item=item)
        return added + self._text_event("content_part.added", part=_part(""))

    def _call_events(self, at: int, item: Json) -> list[str]:
        begun, arguments = item | {"status": "in_progress", "arguments": ""}, item["arguments"]
        of = {"item_id": item["id"], "output_index": at}
        return [
            self._event("output_item.added", output_index=at, item=begun),
            self._event("function_call_arguments.delta", delta=arguments, **of),
            self._event(
                "function_call_arguments.done", name=item["name"], arguments=arguments, **of
            ),
        ]

    def _text_event(self, kind: str, **facts: Any) -> str:
        item_id = f"msg_{self.turn_id}"
        return self._event(kind, item_id=item_id, output_index=0, content_index=0, **facts)

    def _event(self, kind: str, **facts: Any) -> str:
        head = {"type": f"response.{kind}", "sequence_number": self._events_sent}
        self._events_sent += 1
        return f"event: response.{kind}\n{event(head | facts)}"

    def _message(self, status: str, content: list[Json]) -> Json:
        head = {"type": "message", "id": f"msg_{self.turn_id}", "role": "assistant"}
        return head | {"status": status, "content": content}

    def _response(self, status: str) -> Json:
        body, wishes = self._body.data, self.question.wishes
        return {
            "id": f"resp_{self.turn_id}",
            "object": "response",
            "created_at": self._created,
            "status": status,
            "model": self.question.model,
            "output": [],
            "error": None,
            "incomplete_details": None,
            "usage": None,
            "instructions": body.get("instructions"),
            "previous_response_id": body.get("previous_response_id"),
            "parallel_tool_calls": not wishes.one_call,
            "tool_choice": body.get("tool_choice") or "auto",
            "tools": [
                {"type": "function", "strict": False}
                | tool.model_dump(include={"name", "description", "parameters"})
                for tool in wishes.tools
            ],
        }


def _read_item(question: Question, item: Fields) -> None:
    kind = item.choice("type", ITEMS, "message")
    if kind == "message":
        question.add_message(item.choice("role", ROLES), item)
    elif kind == "function_call":
        question.add_call(item.need("call_id", str), item)
    elif kind == "function_call_output":
        question.add_result(item.need("call_id", str), item, "output")


def _part(text: str) -> Json:
    return {"type": "output_text", "text": text, "annotations": []}


def _usage(usage: Usage) -> Json:
    return {
        "input_tokens": usage.total - usage.output,
        "output_tokens": usage.output,
        "total_tokens": usage.total,
        "input_tokens_details": {
            "cached_tokens": usage.cache_read,
            "cache_write_tokens": usage.cache_write,
        },
        "output_tokens_details": {"reasoning_tokens": 0},
    }
