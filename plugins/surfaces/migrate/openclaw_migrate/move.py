"""What every step of one import works with."""

import hashlib
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from openclaw import Config, Host, OpenClawError
from openclaw.files import write_atomically
from openclaw.kit.chats import accounts, single_senders
from openclaw.services import Importer

from .original.database import Database
from .original.shapes import Json
from .report import AGAIN, Report

LEDGER = "migrate"


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


@dataclass(frozen=True)
class Move:
    host: Host
    source: Path
    target: Path
    config: Config
    """The one that holds here afterwards. In a dry run it may still be in the source."""
    state: Database
    """The original's shared database."""
    scratch: Path
    write: bool
    report: Report

    async def recall(self, name: str) -> Any:
        """The ledger keeps what came in, so that what is since removed here stays removed."""
        return await self.host.store.get(LEDGER, name)

    async def remember(self, name: str, value: Any = True) -> None:
        if self.write:
            await self.host.store.put(LEDGER, name, value)

    async def once(self, kind: str, name: str, bring: Callable[[], Awaitable[bool]]) -> bool:
        """`bring` says whether it was new. It runs again if the import is cut off just after."""
        if await self.recall(f"{kind}:{name}"):
            is_new = False
        else:
            is_new = await bring()
            await self.remember(f"{kind}:{name}")
        self.report.count(kind, is_new=is_new)
        return is_new

    async def hand_over(self, kind: str, plugin: str, record: Json) -> bool:
        for importer in self.host.services(Importer):
            if importer.kind == kind:
                return await importer.adopt(record, self.write)
        raise OpenClawError(
            f'The plugin "{plugin}" is not running. See why with `openclaw plugins list`, {AGAIN}'
        )

    def own_file(self, *names: str) -> Path:
        return self.target.joinpath("python", "imported", *names)

    def save(self, path: Path, text: str) -> None:
        """To an `own_file`."""
        if self.write:
            self.host.config.data_dir(*path.parent.relative_to(self.target / "python").parts)
            write_atomically(path, text.encode(errors="replace"), mode=0o600)

    def listed_senders(self) -> list[str]:
        """Those in the channels' `allowFrom`, each as `channel:id`."""
        listed = (
            f"{name}:{entry.removeprefix(f'{name}:')}"
            for name, account in accounts(self.config)
            for entry in single_senders(account.get("allowFrom", ()))
        )
        return [*dict.fromkeys(listed)]

    def is_owner(self, channel: str, sender: str) -> bool:
        """By the config alone. `channel` is empty if it is not known."""
        named = single_senders(self.config.get("commands.ownerAllowFrom", []))
        named = named or self.listed_senders()
        if channel:
            return not {sender, f"{channel}:{sender}"}.isdisjoint(named)
        return any(sender in (one, one.partition(":")[2]) for one in named)
