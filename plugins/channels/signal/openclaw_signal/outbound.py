"""The parameters of signal-cli's `send`, and what its results mean."""

import base64
import re
from typing import Any
from urllib.parse import quote

from openclaw import Chat, DeliveryError, Part
from openclaw.kit.channels import open_attachment
from openclaw.kit.child import RpcError

from .styles import SignalStyles, text_and_styles
from .transport import Json

MESSAGE_ID = re.compile(r"([0-9]{1,18})(?::([\w+-]+))?")
LARGEST_FILE_MB = 14
"""As Base64 it stays below the 20 million characters that signal-cli's JSON reader takes."""
IO_ERROR, UNTRUSTED_KEY, RATE_LIMIT, INTERNAL_ERROR = -3, -4, -5, -32603


def recipient(chat: Chat) -> Json:
    if chat.kind != "direct":
        return {"groupId": chat.id}
    if chat.id.startswith("username:"):
        return {"username": [chat.id.removeprefix("username:")]}
    return {"recipient": [chat.id]}


def content(part: Part, own_number: str) -> Json:
    """It blocks, to read the files."""
    is_styled = part.markup == SignalStyles.name
    text, styles = text_and_styles(part.text) if is_styled else (part.text, [])
    files = []
    for attachment in part.attachments:
        with open_attachment("Signal", attachment, LARGEST_FILE_MB) as file:
            if file.content:
                # No path: a daemon may not see our files, and a path would name the file.
                data = base64.b64encode(file.content.read()).decode()
                files.append(
                    f"data:{file.media_type};filename={quote(file.name, '')};base64,{data}"
                )
            else:
                text = f"{text}\n{attachment.url}" if text else attachment.url or ""
    params: Json = {"message": text, "textStyle": styles, "attachments": files}
    if quoted := MESSAGE_ID.fullmatch(part.reply_to or ""):
        params |= {"quoteTimestamp": int(quoted[1]), "quoteAuthor": quoted[2] or own_number}
    return {key: value for key, value in params.items() if value}


def failure_in(response: Any) -> DeliveryError | None:
    """None if anyone got it: sending it again would repeat it for them."""
    results = response.get("results") or [] if isinstance(response, dict) else []
    kinds = {result.get("type") for result in results}
    if not kinds or "SUCCESS" in kinds:
        return None
    if "RATE_LIMIT_FAILURE" in kinds:
        return _rate_limit(max(result.get("retryAfterSeconds") or 0 for result in results))
    if "NETWORK_FAILURE" in kinds:
        return DeliveryError("Signal did not answer signal-cli. Check the network.", kind="unknown")
    if "IDENTITY_FAILURE" in kinds:
        return _untrusted()
    reasons = ", ".join(sorted(map(str, kinds)))
    return DeliveryError(
        f"Signal cannot reach them ({reasons}). Check the number.", kind="rejected"
    )


def failure_of(error: RpcError) -> DeliveryError:
    if isinstance(error.data, dict) and (failure := failure_in(error.data.get("response"))):
        return failure
    if error.code == RATE_LIMIT:
        return _rate_limit(0)
    if error.code == UNTRUSTED_KEY:
        return _untrusted()
    # signal-cli calls some network failures the user's error, and names their Java class.
    may_pass = error.code in (IO_ERROR, INTERNAL_ERROR) or error.reason.endswith("Exception)")
    return DeliveryError(str(error), kind="unknown") if may_pass else error


def _rate_limit(seconds: float) -> DeliveryError:
    return DeliveryError(
        "Signal asks for a pause. If it lasts, see: signal-cli submitRateLimitChallenge --help",
        kind="retry",
        retry_after=seconds or None,
    )


def _untrusted() -> DeliveryError:
    return DeliveryError(
        "Their safety number has changed. Check it with them, accept it with `signal-cli trust`, "
        "and run: openclaw outbox retry all",
        kind="rejected",
    )
