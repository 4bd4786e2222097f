"""Lists and downloads a Hugging Face repository's files.

huggingface_hub starts an interrupted download again from nothing, and these are gigabytes.
"""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from urllib.parse import quote

import httpx

from openclaw import OpenClawError

_ATTEMPTS = 3


@dataclass(frozen=True)
class RemoteFile:
    path: str
    size: int
    digest: str
    """SHA-256 for a large file; for a small one, its git object id."""

    @property
    def name(self) -> str:
        return PurePosixPath(self.path).name

    def matches(self, file: Path) -> bool:
        is_large = len(self.digest) == 64
        start = hashlib.sha256() if is_large else hashlib.sha1(b"blob %d\0" % self.size)
        with file.open("rb") as stream:
            return hashlib.file_digest(stream, lambda: start).hexdigest() == self.digest


class Repository:
    def __init__(self, client: httpx.Client, name: str) -> None:
        self._client = client
        self.name = name

    def files(self) -> list[RemoteFile]:
        found = []
        url: str | None = f"/api/models/{self.name}/tree/main?recursive=true"
        while url:
            response = self._client.get(url)
            self._check(response)
            try:
                found += [
                    RemoteFile(entry["path"], entry["size"], (entry.get("lfs") or entry)["oid"])
                    for entry in response.json()
                    if entry["type"] == "file"
                ]
            except (ValueError, KeyError, TypeError) as error:
                raise OpenClawError(
                    f"{response.url.host} did not answer as a model hub does. "
                    "Check HF_ENDPOINT and your proxy."
                ) from error
            url = response.links.get("next", {}).get("url")
        return found

    def download(self, file: RemoteFile, target: Path, reached: Callable[[int], object]) -> None:
        """Continues from what `target` holds. When it returns, the checksum is right."""
        target.touch()
        for attempt in range(1, _ATTEMPTS + 1):
            try:
                if target.stat().st_size < file.size:
                    self._fetch_rest(file, target, reached)
            except httpx.TransportError:
                if attempt == _ATTEMPTS:
                    raise
                continue
            if file.matches(target):
                reached(file.size)
                return
            target.write_bytes(b"")  # damaged, or the start of an older revision
        raise OpenClawError(f"{file.name} arrived with a wrong checksum. Pull it again later.")

    def _fetch_rest(self, file: RemoteFile, target: Path, reached: Callable[[int], object]) -> None:
        have = target.stat().st_size
        headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={have}-"} if have else {})
        url = f"/{self.name}/resolve/main/{quote(file.path)}"
        with self._client.stream("GET", url, headers=headers) as response:
            self._check(response)
            with target.open("ab" if response.status_code == 206 else "wb") as stream:
                for chunk in response.iter_bytes():
                    stream.write(chunk)
                    reached(stream.tell())

    def _check(self, response: httpx.Response) -> None:
        status = response.status_code
        if status in (401, 403, 404):  # the hub says 401 for a name that does not exist, too
            raise OpenClawError(
                f"The hub has no {self.name} that you may read (HTTP {status}). Check the name; "
                "for a gated or private model, accept its licence and set HF_TOKEN."
            )
        if not response.is_success:
            raise OpenClawError(f"The hub answered HTTP {status}. Pull again later to continue.")


@contextmanager
def connect(name: str, endpoint: str | None, token: str | None) -> Iterator[Repository]:
    endpoint = endpoint or "https://huggingface.co"
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    timeout = httpx.Timeout(300, connect=20)  # a mirror is silent while it fills its cache
    try:
        with httpx.Client(
            base_url=endpoint, headers=headers, timeout=timeout, follow_redirects=True
        ) as client:
            yield Repository(client, name)
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise OpenClawError(
            f"The download from {endpoint} failed: {str(error) or type(error).__name__}. "
            "Check the connection and pull again; it continues where it stopped."
        ) from error
