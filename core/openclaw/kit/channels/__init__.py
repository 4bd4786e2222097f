"""What the adapters of different platforms have in common."""

from openclaw.kit.channels.events import skipping_unreadable
from openclaw.kit.channels.menus import command_answered, menu_commands, wants_menu
from openclaw.kit.channels.parts import OutgoingFile, button_data, button_text, open_attachment
from openclaw.kit.channels.qr import qr_code
from openclaw.kit.channels.tokens import ExpiringToken

__all__ = [
    "ExpiringToken", "OutgoingFile", "button_data", "button_text", "command_answered",
    "menu_commands", "open_attachment", "qr_code", "skipping_unreadable", "wants_menu",
]  # fmt: skip
