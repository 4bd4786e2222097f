"""Files, both ways."""

from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing
from urllib.parse import urlsplit

import trio

from openclaw import DeliveryError
from openclaw.kit import http
from openclaw.kit.channels import OutgoingFile

from .api import Api

LARGEST_UPLOAD_MB = 1024
PIECE = 2**18


async def upload(api: Api, file: OutgoingFile) -> str:
    """Gives its id. Nobody sees it until it is shared, so any failure can be tried again."""

    async def pieces() -> AsyncGenerator[bytes, None]:
        while file.content and (piece := await trio.to_thread.run_sync(file.content.read, PIECE)):
            yield piece

    try:
        place = await api.call("files.getUploadURLExternal", filename=file.name, length=file.size)
        with http.transport_errors("Slack"):
            headers = {"Content-Length": str(file.size)}
            async with aclosing(pieces()) as body:
                response = await api.client.post(place["upload_url"], content=body, headers=headers)
    except DeliveryError as error:
        if error.kind == "unknown":
            raise DeliveryError(str(error), kind="retry") from None
        raise
    if not response.is_success:
        raise http.status_error("Slack", response)
    return str(place["file_id"])


async def download(api: Api, file_id: str) -> AsyncIterator[bytes]:
    url = (await api.call("files.info", file=file_id))["file"].get("url_private", "")
    if not _is_slacks(url, api.root):
        raise DeliveryError("It is not kept at Slack. Send the file itself.", kind="rejected")
    headers = await api.authorization()
    async with aclosing(http.download("Slack", api.client, url, headers=headers)) as chunks:
        async for chunk in chunks:
            yield chunk


def _is_slacks(url: str, root: str) -> bool:
    """The token goes only to the API's own host, or to one below it such as files.slack.com."""
    there, home = urlsplit(url), urlsplit(root)
    is_below = f".{there.hostname}".endswith(f".{home.hostname}")
    return is_below and (there.scheme, there.port) == (home.scheme, home.port)
