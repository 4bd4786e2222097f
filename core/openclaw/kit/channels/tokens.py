"""An access token that a platform trades for an app's credentials, and that expires."""

from collections.abc import Awaitable, Callable

import trio

from openclaw import Host

_MARGIN_SECONDS = 300


class ExpiringToken:
    """`fetch` gives a new token, and the seconds that it lasts. One fetch serves all who wait."""

    def __init__(self, host: Host, fetch: Callable[[], Awaitable[tuple[str, float]]]) -> None:
        self._host, self._fetch, self._fetching = host, fetch, trio.Lock()
        self._token, self._renew_at = "", 0.0

    async def get(self, *, refused: str | None = None) -> str:
        """Pass a token that the platform has `refused`, to get another."""
        async with self._fetching:
            if self._token == refused or self._host.now() >= self._renew_at:
                self._renew_at = 0
                self._token, seconds = await self._fetch()
                self._renew_at = self._host.now() + max(seconds - _MARGIN_SECONDS, seconds / 2)
                await self._host.config.secret(self._token)  # keeps it out of logs
            return self._token
