"""Takes an alert for a copy if the same words came from its chat in the last five minutes."""

from openclaw import Host, Message, hookimpl


class Plugin:
    def __init__(self) -> None:
        self._heard: dict[tuple[str, str], float] = {}

    @hookimpl
    async def dedupe(self, message: Message, host: Host) -> bool:
        if not message.text.startswith("ALERT"):
            return False
        self._heard = {key: at for key, at in self._heard.items() if at > host.now() - 300}
        if (key := (message.chat.key, message.text)) in self._heard:
            return True
        self._heard[key] = host.now()
        return False
