"""Failures, in the shape and with the statuses that OpenAI's clients expect."""

from typing import Any

from starlette.responses import JSONResponse

from openclaw import OpenClawError

MODEL_FAILURES = {
    "overflow": (400, "context_length_exceeded"),
    "rate_limit": (429, "rate_limit_exceeded"),
    "unavailable": (503, "model_unavailable"),
    "timeout": (504, "model_timeout"),
}


class ApiError(OpenClawError):
    def __init__(
        self, message: str, *, status: int = 400, code: str | None = None, param: str | None = None
    ) -> None:
        super().__init__(message)
        self.status, self.code, self.param = status, code, param

    def body(self) -> dict[str, Any]:
        kind = "invalid_request_error" if self.status < 500 else "api_error"
        kind = "rate_limit_error" if self.status == 429 else kind
        return {"message": str(self), "type": kind, "param": self.param, "code": self.code}

    def response(self) -> JSONResponse:
        # The SDKs repeat a 409, a 429 and any 5xx by themselves, which would run tools again.
        return JSONResponse({"error": self.body()}, self.status, {"x-should-retry": "false"})


def failed_turn(message: str, model_failure: str | None) -> ApiError:
    """A provider's 401 is a 502 here: the client's own key was right."""
    usual = (502, "model_error") if model_failure else (500, "turn_failed")
    status, code = MODEL_FAILURES.get(model_failure or "", usual)
    return ApiError(message, status=status, code=code)
