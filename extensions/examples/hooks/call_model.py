"""A provider called `echo`, whose models say the last message back."""

from openclaw import Delta, Emit, ModelRequest, ModelResponse, Text, hookimpl


@hookimpl(tryfirst=True)
async def call_model(request: ModelRequest, emit: Emit) -> ModelResponse | None:
    if request.model.provider != "echo":
        return None
    text = f"You said: {request.history[-1].text}"
    await emit(Delta(text=text))
    return ModelResponse(content=(Text(text=text),))
