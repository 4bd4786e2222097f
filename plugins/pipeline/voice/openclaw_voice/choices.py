"""When to speak and with which voices: the config's layers, and what /tts has set over them."""

from dataclasses import dataclass
from functools import reduce
from typing import Any

from openclaw import Chat, Config, Host
from openclaw.services import Voice

Json = dict[str, Any]
MODES = ("off", "always", "inbound", "tagged")
STORED = "voice", "preferences.1"
SPELLINGS = {
    "model": ("model", "modelId"),
    "name": ("speakerVoice", "speakerVoiceId", "voice", "voiceId", "voiceName"),
}
USUAL_LIMIT = 1500


class Preferences:
    """What was set in a chat or by a client. It is read once, so that a turn asks no store."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self.values: Json = {}

    async def load(self) -> None:
        self.values = await self._host.store.get(*STORED) or {}

    async def set(self, key: str, value: Any) -> None:
        """None gives the choice back to the config."""

        def change(stored: Json | None) -> Json:
            return {k: v for k, v in ((stored or {}) | {key: value}).items() if v is not None}

        self.values = await self._host.store.update(*STORED, change)


@dataclass(frozen=True, kw_only=True)
class Choices:
    auto: str
    provider: str | None
    providers: dict[str, Json]
    limit: int
    """How much of an answer is read out."""
    longest: int
    timeout: float

    @classmethod
    def of(
        cls,
        config: Config,
        preferences: Preferences,
        *,
        agent: str | None = None,
        chat: Chat | None = None,
        talk: bool = False,
    ) -> "Choices":
        agent = agent or config.default_agent
        layers = [
            config.get("tts", {}),
            config.get(("agents", "entries", agent, "tts"), {}) if agent else {},
            config.for_account(chat.channel, chat.account).get("tts", {}) if chat else {},
            preferences.values,
            _talk_layer(config) if talk else {},
        ]
        chosen: Json = reduce(_merged, map(_respelt, layers))
        longest = chosen.get("maxTextLength", config.get("tts.maxTextLength"))
        return cls(
            auto=chosen.get("auto", config.get("tts.auto")),
            provider=chosen.get("provider"),
            providers=chosen["providers"],
            limit=min(chosen.get("limit", USUAL_LIMIT), longest),
            longest=longest,
            timeout=chosen.get("timeoutMs", config.get("tts.timeoutMs")) / 1000,
        )

    def voice(self, provider: str) -> Voice:
        settings = dict(self.providers.get(provider, {}))
        model, name = settings.pop("model", ""), settings.pop("name", "")
        return Voice(provider=provider, model=model, name=name, settings=settings)

    def is_on(self, provider: str) -> bool:
        return self.providers.get(provider, {}).get("enabled") is not False

    @property
    def named(self) -> list[Voice]:
        """In the order in which they are tried."""
        names = dict.fromkeys(filter(None, [self.provider, *self.providers]))
        return [self.voice(name) for name in names if self.is_on(name)]


def _talk_layer(config: Config) -> Json:
    providers = config.get("talk.providers", {})
    provider = config.get("talk.provider") or next(iter(providers), None)
    return {"providers": providers} | ({"provider": provider} if provider else {})


def _respelt(layer: Json) -> Json:
    """Before merging, so that an agent's `voice` replaces the shared `speakerVoice`."""
    providers = {}
    for provider, written in layer.get("providers", {}).items():
        providers[provider] = settings = dict(written)
        for key, spellings in SPELLINGS.items():
            if found := [value for one in spellings if (value := settings.pop(one, None))]:
                settings[key] = found[0]
    return layer | {"providers": providers}


def _merged(under: Json, over: Json) -> Json:
    both = (key for key in over if isinstance(over[key], dict) and isinstance(under.get(key), dict))
    return under | over | {key: _merged(under[key], over[key]) for key in both if key != "apiKey"}
