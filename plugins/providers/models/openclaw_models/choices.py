"""What the configuration says about one agent's models."""

from fnmatch import fnmatchcase
from typing import Any

from openclaw import Config

_OTHER_SPELLINGS = {
    "aws-bedrock": "amazon-bedrock",
    "bedrock": "amazon-bedrock",
    "gemini": "google",
    "kimi": "kimi-coding",
    "kimi-code": "kimi-coding",
    "z-ai": "zai",
    "z.ai": "zai",
}


class Choices:
    def __init__(self, config: Config, agent: str) -> None:
        self.config, self.agent = config, agent
        self.providers: dict[str, Any] = config.get("models.providers", {})
        written = config.get("agents.defaults.models", {}) | config.for_agent(agent, "models", {})
        self.entries = {self.spelled(ref): entry or {} for ref, entry in written.items()}
        self.aliases = {e["alias"]: ref for ref, e in self.entries.items() if e.get("alias")}

        shared = _as_object(config.get("agents.defaults.model"))
        own = _as_object(config.get(("agents", "entries", agent, "model")))
        self.primary: str | None = own.get("primary") or shared.get("primary")
        inherited = [] if own.get("primary") else shared.get("fallbacks", [])
        self.fallbacks: list[str] = own.get("fallbacks", inherited)

    @property
    def listed(self) -> dict[str, Any]:
        """The models under `models.providers`, by reference."""
        return {
            f"{provider}/{model['id']}": model
            for provider, section in self.providers.items()
            for model in section.get("models", ())
        }

    @property
    def configured(self) -> list[str]:
        """The agent's model, its image model and their fallbacks, which no policy bars."""
        seeing = _as_object(self.config.for_agent(self.agent, "imageModel"))
        names = self.primary, *self.fallbacks, seeing.get("primary"), *seeing.get("fallbacks", ())
        return [self.expand(name) for name in names if name]

    @property
    def allowed(self) -> list[str]:
        return [self.expand(n) for n in self.config.for_agent(self.agent, "modelPolicy.allow", [])]

    def spelled(self, name: str) -> str:
        """The name, with its provider written as the configuration or the original has it."""
        provider, slash, model_id = name.strip().partition("/")
        if not slash:
            return provider
        configured = {written.lower(): written for written in self.providers}
        usual = _OTHER_SPELLINGS.get(provider.lower(), provider.lower())
        return f"{configured.get(provider.lower()) or configured.get(usual, usual)}/{model_id}"

    def expand(self, name: str) -> str:
        """The reference that an alias stands for, or else the name itself."""
        by_alias = {alias.lower(): ref for alias, ref in self.aliases.items()}
        return by_alias.get(name.strip().lower()) or self.spelled(name)

    def barred_by(self, ref: str) -> str | None:
        """The setting that keeps users from picking this model."""
        if ref in self.configured:
            return None
        allowed = self.allowed
        matches = (ref == one or fnmatchcase(ref.lower(), one.lower()) for one in allowed)
        if allowed and not any(matches):
            return "agents.defaults.modelPolicy.allow"
        if self.config.get("models.mode") == "replace" and ref not in self.listed:
            return 'models.providers, since models.mode is "replace"'
        return None


def _as_object(model: str | dict[str, Any] | None) -> dict[str, Any]:
    return {"primary": model} if isinstance(model, str) else model or {}
