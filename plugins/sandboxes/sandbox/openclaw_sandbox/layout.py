"""One turn's folders, and where its sandbox has them. All of it blocks."""

import os
from functools import cached_property
from itertools import islice
from pathlib import Path

from openclaw import OpenClawError
from openclaw.kit.places import Places, real_path
from openclaw.services import Mount, Walls

from .carving import Carver
from .settings import Settings

OWN, AGENT, INBOX = Path("/workspace"), Path("/agent"), Path("/inbox")
RESERVED = (OWN, AGENT, INBOX, *map(Path, ("/bin", "/dev", "/lib", "/proc", "/sys", "/usr")))
LIVE_FOLDERS = tuple(map(Path, ("/dev", "/proc", "/run", "/sys", "/var/run")))
MOST_MOUNTS = 500
MEGABYTE = 2**20


class Layout:
    def __init__(self, settings: Settings, backend: str, *, moves_folders: bool) -> None:
        self._settings, self._backend, self._moves_folders = settings, backend, moves_folders

    def build(self) -> Walls:
        settings, config, own = self._settings, self._settings.config, self._settings.own
        try:
            home = real_path(config.data_dir("sandboxes", settings.folder_name))
            (inbox := home / "inbox").mkdir(mode=0o700, exist_ok=True)
            (folder := self._folder).mkdir(mode=0o700, exist_ok=True)
            if not self._works_in_workspace:
                folder.chmod(0o700)  # a command may have locked everyone out of it
            mounts = [
                Mount(source=folder, target=OWN, writable=True),
                Mount(source=inbox, target=INBOX),
                *(() if self._works_in_workspace else self._workspace),
            ]
            mounts += self._binds(mounts)
        except OSError as error:
            raise OpenClawError(
                f"Its folders cannot be set up: {error.strerror}. Check their modes and the disk."
            ) from error
        if not self._moves_folders:
            mounts = [mount.model_copy(update={"target": mount.source}) for mount in mounts]
        places = self._places
        hidden = [
            *places.secrets.paths,
            *map(real_path, [config.home, *places.workspaces.values()]),
        ]
        return Walls(
            folder=folder,
            inbox=inbox,
            mounts=tuple(mounts),
            hidden=tuple(sorted(set(hidden))),
            backend=self._backend,
            agent=settings.turn.agent,
            network=settings.network,
            env={"HOME": str(mounts[0].target), "LANG": "C.UTF-8"} | settings.env,
            memory=settings.memory,
            processes=max(0, settings.get("docker.pidsLimit")),
            seconds=own["timeoutSeconds"],
            tmp_size=int(own["tmpMb"] * MEGABYTE),
            file_size=int(own["fileMb"] * MEGABYTE),
        )

    def describe(self) -> str:
        """For the system prompt."""
        settings = self._settings
        try:
            start, apart = self._folder, not self._works_in_workspace and settings.access != "none"
        except OSError as error:
            raise OpenClawError(f"The workspace cannot be read: {error.strerror}.") from error
        text = f"Your tools run in a sandbox{'' if settings.network else ' with no network'}. "
        text += f"You work in {self._shown(start, OWN)}; relative paths start there."
        if apart:
            how = "change what is already" if settings.access == "rw" else "read what is"
            place = self._shown(real_path(settings.turn.workspace), AGENT)
            text += f" You can {how} shared of your usual workspace, in {place}."
        if binds := [
            str(self._shown(real_path(bind.source), bind.target)) for bind in settings.binds
        ]:
            text += f" You also have {', '.join(binds)}."
        return text

    def _shown(self, source: Path, target: Path) -> Path:
        return target if self._moves_folders else source

    @cached_property
    def _places(self) -> Places:
        return Places(self._settings.config)

    @cached_property
    def _carver(self) -> Carver:
        return Carver(self._places, self._settings.turn.agent, self._settings.grants)

    @cached_property
    def _workspace(self) -> list[Mount]:
        if (access := self._settings.access) == "none":
            return []
        (workspace := self._settings.turn.workspace).mkdir(mode=0o700, parents=True, exist_ok=True)
        return self._carved(
            Mount(source=real_path(workspace), target=AGENT, writable=access == "rw")
        )

    @property
    def _works_in_workspace(self) -> bool:
        """Only if all of it is writable. Or else a new file could take a forbidden name."""
        return [(mount.target, mount.writable) for mount in self._workspace] == [(AGENT, True)]

    @property
    def _folder(self) -> Path:
        if self._works_in_workspace:
            return self._workspace[0].source
        sandboxes = real_path(self._settings.config.data_dir("sandboxes"))
        return sandboxes / self._settings.folder_name / "workspace"

    def _binds(self, others: list[Mount]) -> list[Mount]:
        binds = list({bind.target: bind for bind in self._settings.binds}.values())
        writable = [real_path(mount.source) for mount in (*others, *binds) if mount.writable]
        mounts = []
        for bind in binds:
            taken = [*RESERVED, *(other.target for other in binds if other is not bind)]
            if fault := self._fault(bind, taken, writable):
                raise OpenClawError(f"sandbox.docker.binds cannot give {bind.target}: {fault}.")
            mounts += self._carved(bind.model_copy(update={"source": real_path(bind.source)}))
        return mounts

    def _fault(self, bind: Mount, taken: list[Path], writable: list[Path]) -> str | None:
        source = real_path(bind.source)
        if any(bind.target.is_relative_to(t) or t.is_relative_to(bind.target) for t in taken):
            return "that place is taken. Choose one such as /data"
        if any(source.is_relative_to(f) or f.is_relative_to(source) for f in LIVE_FOLDERS):
            return "its source has the system's devices, processes or sockets. Name another folder"
        if not (source.is_dir() or source.is_file()):
            return "its source is not a file or a folder. Correct the path"
        if self._carver.is_hidden(source):
            return "its source is OpenClaw's own, or the owner's memory. Name another folder"
        steps = [Path(os.path.normpath(bind.source)), source]
        if any(real_path(above) in writable for step in steps for above in step.parents):
            return "the sandbox could swap its source for a link. Remove one of the two mounts"
        return None

    def _carved(self, mount: Mount) -> list[Mount]:
        if len(mounts := list(islice(self._carver.carve(mount), MOST_MOUNTS + 1))) > MOST_MOUNTS:
            raise OpenClawError(
                f"{mount.target} must be mounted entry by entry, and has over {MOST_MOUNTS}. "
                "Move some into a folder."
            )
        return mounts
