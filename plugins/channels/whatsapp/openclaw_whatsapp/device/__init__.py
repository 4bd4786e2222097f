"""The linked device: a child process around neonize. It imports nothing of OpenClaw.

Its arguments end with the session's folder, and `link` or `run`. It speaks JSON-RPC, one object a
line, and ends when its input is closed. The methods are those of `calls.Calls`. It announces:

- `code`, with the `text` of a QR code, and `synced`, both only while linking
- `connected`, and then `alive` for as long as that holds
- `message`, once a new one is in the inbox, or else `unreadable`, with its `cause`
- `trouble`, with its `kind` and `detail`, after which it is of no more use

A person is `+15551234567`, or `123@lid` while their number is unknown. A message is `ID` if this
account wrote it, and else `ID:author`, since WhatsApp refers to one by both.
"""

KEYS = "session.db"
INBOX = "inbox.1"
"""One JSON file for each message, named in order. The 1 is the version of `reading`'s records."""
HEARTBEAT_SECONDS = 30
