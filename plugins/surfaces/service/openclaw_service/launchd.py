"""An agent of launchd."""

import os
import plistlib
import re
import time
from pathlib import Path
from xml.parsers.expat import ExpatError

from openclaw import Config, OpenClawError
from openclaw.files import write_atomically

from .manager import RETRY_SECONDS, STOP_SECONDS, Launch, Manager, run


class Launchd(Manager):
    kind = "launchd"

    def __init__(self, config: Config) -> None:
        super().__init__(config)
        usual = config.profile == "default"
        self.name = "openclaw-python.gateway" + ("" if usual else f".{config.profile}")
        self.original = f"ai.openclaw.{'gateway' if usual else config.profile}"
        self.file = config.home / "Library" / "LaunchAgents" / f"{self.name}.plist"
        self.output = str(config.data_dir("logs") / "launchd.log")
        self._domain = f"gui/{os.getuid()}"
        self._target = f"{self._domain}/{self.name}"

    def render(self, launch: Launch) -> bytes:
        return plistlib.dumps(
            {
                "Label": self.name,
                "ProgramArguments": launch.command,
                # With the label, a wrong config ends with 0: launchd knows no other way to stop.
                "EnvironmentVariables": launch.env | {"OPENCLAW_LAUNCHD_LABEL": self.name},
                "WorkingDirectory": str(self.config.state_dir),
                "RunAtLoad": True,
                "KeepAlive": {"SuccessfulExit": False},
                "ThrottleInterval": RETRY_SECONDS,
                "ExitTimeOut": STOP_SECONDS,
                "ProcessType": "Interactive",
                "StandardOutPath": self.output,
                "StandardErrorPath": self.output,
            }
        )

    def state_folder(self) -> Path | None:
        try:
            env = plistlib.loads(self.file.read_bytes())["EnvironmentVariables"]
            return Path(env["OPENCLAW_STATE_DIR"])
        except (ValueError, ExpatError, KeyError, TypeError):
            return None

    def require_reachable(self) -> None:
        if _facts(self._domain) is None:
            raise OpenClawError(
                "launchd has no session for this user. Log in at the Mac's screen, "
                "and run this without sudo."
            )

    def pid(self) -> int | None:
        found = re.search(r"^[ \t]*pid = (\d+)$", _facts(self._target) or "", re.M)
        return int(found[1]) if found else None

    def original_is_on(self) -> bool:
        if _facts(f"{self._domain}/{self.original}") is not None:
            return True
        switches = run("launchctl", "print-disabled", self._domain, check=False).stdout
        disabled = re.search(rf'"{re.escape(self.original)}" => (true|disabled)', switches)
        return self.file.with_name(f"{self.original}.plist").exists() and not disabled

    def switch_off_original(self) -> str:
        target = f"{self._domain}/{self.original}"
        run("launchctl", "disable", target)
        _unload(target)
        return f"launchctl enable {target}, and log in again"

    def register(self) -> list[str]:
        _unload(self._target)  # a loaded job keeps its old definition
        run("launchctl", "enable", self._target)
        return []

    def start(self) -> None:
        write_atomically(Path(self.output), b"", mode=0o600)  # launchd never rotates it
        run("launchctl", "enable", self._target)
        if _facts(self._target) is None:
            run("launchctl", "bootstrap", self._domain, str(self.file))
        run("launchctl", "kickstart", self._target)

    def restart(self) -> None:
        """In one request, which launchd carries out even if the gateway itself ran this."""
        if self.pid():
            run("launchctl", "kickstart", "-k", self._target)
        else:
            self.start()

    def stop(self, *, disable: bool = False) -> None:
        if disable:
            run("launchctl", "disable", self._target)
        _unload(self._target)

    def remove(self) -> None:
        self.stop()
        self.file.unlink()


def _facts(target: str) -> str | None:
    """None if it is not loaded."""
    done = run("launchctl", "print", target, check=False)
    return None if done.returncode else done.stdout


def _unload(target: str) -> None:
    if _facts(target) is None:
        return
    run("launchctl", "bootout", target, check=False)  # it may return before the job has ended
    give_up = time.monotonic() + STOP_SECONDS + 5
    while _facts(target) is not None:
        if time.monotonic() > give_up:
            raise OpenClawError(f"launchd did not stop it. See why: launchctl bootout {target}")
        time.sleep(0.2)
