"""A strict stand-in for Telegram's Bot API, on loopback."""

from .server import Call, Sent, TelegramServer
from .wire import Upload

__all__ = ["Call", "Sent", "TelegramServer", "Upload"]
