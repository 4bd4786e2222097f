"""Gives each model call its key, and steers round keys and models that have just failed."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from pydantic import SecretStr

from openclaw import Delta, Host, Model, ModelError, ModelRequest, ModelResponse, hookimpl

from .cooldowns import Cooldowns
from .keys import is_ours, read_headers, read_keys

Next = Callable[..., Awaitable[Any]]


class Plugin:
    def __init__(self, host: Host) -> None:
        self._host, self._cooldowns = host, Cooldowns(host.now)

    @hookimpl
    async def select_model(self, call_next: Next) -> Sequence[Model] | None:
        """A resting model goes last but is never left out, so that nobody is locked out."""
        models: Sequence[Model] = await call_next() or ()
        if len(models) < 2:
            return None
        resting = {model.ref: await self._is_resting(model) for model in models}
        return sorted(models, key=lambda model: resting[model.ref])

    @hookimpl
    async def call_model(
        self, request: ModelRequest, emit: Callable[[Delta], Awaitable[None]], call_next: Next
    ) -> ModelResponse | None:
        config, model = self._host.config, request.model
        if request.api_key or not await is_ours(self._host, model):
            return None
        places = await read_keys(config, model)
        ready = [key for key in places if not self._rest_left(model, key)]
        failures: list[ModelError] = []
        for key in ready or [min(places, key=lambda key: self._rest_left(model, key))]:
            if failures:
                await emit(Delta(kind="restart", text=f"{model.ref}: trying {places[key]}"))
            headers = await read_headers(config, model, key) | request.headers
            try:
                response: ModelResponse | None = await call_next(
                    request=request.model_copy(update={"api_key": key, "headers": headers})
                )
            except ModelError as error:
                if not self._note_failure(model, key, error):
                    raise
                failures.append(error)
            else:
                self._cooldowns.end(model.ref, (model.provider, key), (model.ref, key))
                return response
        # A rate limit passes, so it is the failure worth waiting on.
        raise min(failures, key=lambda error: (error.kind != "rate_limit", error.retry_after or 0))

    def _note_failure(self, model: Model, key: SecretStr | None, error: ModelError) -> bool:
        """True if another key may do better."""
        match error.kind:
            case "auth" | "billing":
                self._cooldowns.begin((model.provider, key), error)
            case "rate_limit":  # providers count each model apart
                self._cooldowns.begin((model.ref, key), error)
            case "unavailable" | "timeout":
                self._cooldowns.begin(model.ref, error)
        return error.kind in ("auth", "billing", "rate_limit")

    def _rest_left(self, model: Model, key: SecretStr | None) -> float:
        return self._cooldowns.left((model.provider, key), (model.ref, key))

    async def _is_resting(self, model: Model) -> bool:
        if self._cooldowns.left(model.ref):
            return True
        if not await is_ours(self._host, model):
            return False
        try:
            keys = await read_keys(self._host.config, model)
        except ModelError:
            return False  # its call fails at once, and says why
        return all(self._rest_left(model, key) for key in keys)
