"""The Bot API as HTTP."""

import http.client
import json
from email.parser import BytesParser
from email.policy import HTTP
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from openclaw.testing import Request, Response

Json = dict[str, Any]
FILE_KINDS = ("photo", "document", "voice", "audio", "video", "animation")
_TEXT_FIELDS = ("chat_id", "caption", "parse_mode", *FILE_KINDS)


class Upload(NamedTuple):
    name: str
    data: bytes


class Refusal(Exception):
    def __init__(self, description: str, status: int = 400, **parameters: Any) -> None:
        description = f"Bad Request: {description}" if status == 400 else description
        body = {"ok": False, "error_code": status, "description": description}
        self.response = Response(body | ({"parameters": parameters} if parameters else {}), status)


def read_arguments(request: Request) -> Json:
    content_type = request.headers.get("content-type", "")
    if not content_type.startswith("multipart/"):
        return dict(request.json) if request.body else {}
    head = f"Content-Type: {content_type}\r\n\r\n".encode()
    arguments: Json = {}
    for part in BytesParser(policy=HTTP).parsebytes(head + request.body).iter_parts():
        name, data = (
            str(part.get_param("name", header="content-disposition")),
            part.get_payload(decode=True),
        )
        assert isinstance(data, bytes)
        if filename := part.get_filename():
            arguments[name] = Upload(filename, data)
        else:
            arguments[name] = data.decode() if name in _TEXT_FIELDS else json.loads(data)
    return arguments


def post_update(webhook: Json, update: Json) -> str:
    """Why the push failed, if it did. Only loopback is ever called."""
    url = urlsplit(webhook["url"])
    if url.hostname != "127.0.0.1":
        return "Connection timed out"
    secret = {"X-Telegram-Bot-Api-Secret-Token": webhook.get("secret_token", "")}
    connection = http.client.HTTPConnection(url.netloc, timeout=30)
    try:
        connection.request(
            "POST", url.path, json.dumps(update), secret | {"Content-Type": "application/json"}
        )
        status = connection.getresponse().status
    except (OSError, http.client.HTTPException):
        return "Connection refused"
    finally:
        connection.close()
    return "" if 200 <= status < 300 else f"Wrong response from the webhook: {status}"
