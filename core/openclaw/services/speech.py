"""Turning speech into text."""

from abc import ABC, abstractmethod
from pathlib import Path

from pydantic import Field

from openclaw.services.base import Service
from openclaw.values import Value


class SpeechModel(Value):
    """A model that works on speech, and how to reach it."""

    provider: str
    id: str = Field(default="", description="Empty if the user named none.")
    base_url: str | None = None

    @property
    def ref(self) -> str:
        return f"{self.provider}/{self.id}".rstrip("/")


class Transcriber(Service, ABC):
    """Writes down what is said in a recording."""

    @abstractmethod
    async def transcribe(
        self, model: SpeechModel, recording: Path, *, language: str | None, prompt: str | None
    ) -> str | None:
        """None if the provider is not yours. It fails with `OpenClawError`, and may be cancelled.

        The recording is a sound or a video, and its suffix fits its content. `language` is a code
        such as `en`. `prompt` holds names and terms that may be heard.
        """

    async def default(self) -> SpeechModel | None:
        """One to use when none is configured. It must cost nothing and stay on this computer."""
        return None
