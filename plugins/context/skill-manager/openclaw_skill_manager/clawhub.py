"""ClawHub's HTTP API, version 1. All text that it gives is other people's."""

import json
import re
from typing import Any, NamedTuple

import trio

from openclaw import Config, OpenClawError

from .package import MOST_BYTES, Package, from_zip

SLUG = re.compile(r"[A-Za-z0-9][\w-]{0,99}(\.[\w-]+)*", re.ASCII)
SECONDS, MOST_JSON_BYTES, MOST_REPOSITORY_BYTES = 100, 2**20, 100 * 2**20
REFUSALS = (403, 409, 410, 423)
"""With these, /install explains itself in JSON."""


class Release(NamedTuple):
    package: Package
    version: str
    suspicious: bool


class ClawHub:
    def __init__(self, config: Config, registry: str | None = None) -> None:
        self._config = config
        chosen = config.env.get("CLAWHUB_REGISTRY") or config.settings("skill-manager")["registry"]
        self.url: str = (registry or chosen).rstrip("/")

    async def search(self, query: str, limit: int) -> list[dict[str, str]]:
        results = (await self._json("search", q=query, limit=str(limit))).get("results")
        return [
            {
                "slug": _text(result, "slug"),
                "version": _text(result, "version"),
                "owner": _text(result, "ownerHandle") or _text(result, "owner", "handle"),
                "summary": _text(result, "summary") or _text(result, "displayName"),
            }
            for result in (results if isinstance(results, list) else [])[:limit]
            if SLUG.fullmatch(_text(result, "slug"))
        ]

    async def fetch(self, slug: str, version: str | None) -> Release:
        facts = await self._json(f"skills/{slug}")
        if _at(facts, "moderation", "isMalwareBlocked"):
            raise OpenClawError(f"ClawHub has blocked {slug} as malware. Choose another skill.")
        suspicious = bool(_at(facts, "moderation", "isSuspicious"))
        if not (version := version or _text(facts, "latestVersion", "version")):
            way = await self._json(f"skills/{slug}/install", REFUSALS)
            if _text(way, "installKind") == "github":
                package = await self._from_github(way)
                return Release(package, _text(way, "github", "commit")[:12], suspicious)
            if not (version := _text(way, "archive", "version")):
                reason = re.sub(r"[\W_]+", " ", _text(way, "reason"))[:40] or "it has no version"
                raise OpenClawError(f"ClawHub does not give out {slug}: {reason}. Try later.")
        query = {"slug": slug, "version": version}
        data = await self._get(f"{self.url}/api/v1/download", query, MOST_BYTES)
        return Release(await trio.to_thread.run_sync(from_zip, data), version, suspicious)

    async def _from_github(self, way: dict[str, Any]) -> Package:
        repository, commit, path = (_text(way, "github", key) for key in ("repo", "commit", "path"))
        if not re.fullmatch(r"[\w-]+/\.?\w[\w.-]* [0-9a-f]{7,64}", f"{repository} {commit}"):
            raise self._garbled()
        base = self._config.env.get("CLAWHUB_GITHUB_CODELOAD_BASE_URL")
        url = f"{(base or 'https://codeload.github.com').rstrip('/')}/{repository}/zip/{commit}"
        data = await self._get(url, {}, MOST_REPOSITORY_BYTES)
        subfolder = "/".join(part for part in path.split("/") if part not in ("", "."))
        return await trio.to_thread.run_sync(from_zip, data, subfolder)

    async def _json(self, path: str, also: tuple[int, ...] = (), **query: str) -> dict[str, Any]:
        data = await self._get(f"{self.url}/api/v1/{path}", query, MOST_JSON_BYTES, also)
        try:
            if isinstance(answer := json.loads(data), dict):
                return answer
        except (ValueError, RecursionError):
            pass
        raise self._garbled()

    async def _get(
        self, url: str, query: dict[str, str], most: int, also: tuple[int, ...] = ()
    ) -> bytes:
        from openclaw.kit import http

        body, headers = bytearray(), {"Accept-Encoding": "identity"}
        with trio.move_on_after(SECONDS), http.transport_errors("ClawHub"):
            async with (
                http.client(follow_redirects=True, headers=headers) as client,
                client.stream("GET", url, params=query) as response,
            ):
                if not (response.is_success or response.status_code in also):
                    raise _refusal(response.status_code)
                async for chunk in response.aiter_bytes():
                    body += chunk
                    if len(body) > most:
                        raise OpenClawError(f"ClawHub sent over {most >> 20} MB. Choose another.")
                return bytes(body)
        raise OpenClawError(f"ClawHub took over {SECONDS} s. Check the network, and try again.")

    def _garbled(self) -> OpenClawError:
        return OpenClawError(
            f"{self.url} does not answer as ClawHub does. "
            "Check CLAWHUB_REGISTRY and plugins.entries.skill-manager.config.registry."
        )


def _refusal(status: int) -> OpenClawError:
    if status in (404, 410):
        return OpenClawError(
            "ClawHub has no such skill or version. Look for it with: openclaw skills search WORDS"
        )
    cause = "limits how often it is asked" if status == 429 else f"answered {status}"
    return OpenClawError(f"ClawHub {cause}. Try again later.")


def _at(node: Any, *keys: str) -> Any:
    for key in keys:
        node = node.get(key) if isinstance(node, dict) else None
    return node


def _text(node: Any, *keys: str) -> str:
    text = " ".join(value.split())[:300] if isinstance(value := _at(node, *keys), str) else ""
    return "".join(filter(str.isprintable, text))
