"""What a person is shown before a skill is installed."""

import difflib
from dataclasses import dataclass
from itertools import islice
from typing import Any

from openclaw.kit.approvals import one_line
from openclaw.services import Skill

from .flags import flags
from .package import Package
from .sources import Download

MOST_FLAGS, MOST_NAMES, MOST_DIFF_LINES, LARGEST_COMPARED = 12, 15, 60, 100_000


def demands(skill: Skill) -> dict[str, str]:
    """What it asks of the computer and the owner, by heading."""
    needs = skill.needs
    choice = [f"one of {' / '.join(needs.any_bins)}"] if needs.any_bins else []
    asked = {
        "Systems": ", ".join(needs.os),
        "Programs": ", ".join([*needs.bins, *choice]),
        "Variables": ", ".join(filter(None, dict.fromkeys([*needs.env, skill.primary_env]))),
        "Config": ", ".join(needs.config),
        "Settings from": f"skills.entries.{skill.key}" if skill.key else "",
        "Installers (never run for you)": "; ".join(skill.installers),
        "Its command calls the tool": skill.tool,
    }
    return {heading: text for heading, text in asked.items() if text}


@dataclass(frozen=True)
class Review:
    download: Download
    skill: Skill
    flagged: list[str]
    changes: list[str]

    @classmethod
    def of(
        cls, download: Download, skill: Skill, old: Package | None, notes: list[str]
    ) -> "Review":
        """It blocks."""
        flagged = ["ClawHub marks it as suspicious"] if download.suspicious else []
        flagged += [*notes, *islice(flags(download.package), MOST_FLAGS + 1)]
        if len(flagged) > MOST_FLAGS:
            flagged[MOST_FLAGS:] = ["and more: read its files"]
        return cls(download, skill, flagged, _changes(old, download.package) if old else [])

    @property
    def text(self) -> str:
        download, skill = self.download, self.skill
        files = download.package.files
        size = sum(len(file.data) for file in files.values())
        lines = [
            f"{skill.name}: {skill.description}",
            f"From: {download.source}" + (f" ({download.version})" if download.version else ""),
            f"Files ({len(files)}, {size / 1000:.1f} kB): {_some(list(files))}",
            f"SHA-256: {download.package.digest}",
            *(f"{heading}: {text}" for heading, text in demands(skill).items()),
            *([] if demands(skill) else ["It declares no programs, variables or config."]),
            *(f"Warning: {warning}" for warning in skill.warnings),
            *(f"REVIEW: {flag}" for flag in self.flagged),
            *self.changes,
        ]
        return "\n".join(map(one_line, lines))

    @property
    def facts(self) -> dict[str, Any]:
        download = self.download
        shown = {"name", "description", "needs", "primary_env", "installers", "tool", "warnings"}
        return self.skill.model_dump(mode="json", include=shown) | {
            "source": str(download.source),
            "version": download.version,
            "sha256": download.package.digest,
            "files": list(download.package.files),
            "flags": self.flagged,
            "changes": self.changes,
        }


def _some(names: list[str]) -> str:
    rest = f" and {len(names) - MOST_NAMES} more" if len(names) > MOST_NAMES else ""
    return ", ".join(names[:MOST_NAMES]) + rest


def _changes(old: Package, new: Package) -> list[str]:
    changed = [name for name, file in new.files.items() if old.files.get(name, file) != file]
    kinds = {
        "Added": sorted(new.files.keys() - old.files.keys()),
        "Removed": sorted(old.files.keys() - new.files.keys()),
        "Changed": changed,
    }
    diff: list[str] = []
    for name in sorted(changed, key=lambda name: name.lower() != "skill.md")[:MOST_NAMES]:
        pair = [package.files[name].data for package in (old, new)]
        if all(len(data) <= LARGEST_COMPARED and b"\0" not in data for data in pair):
            before, after = (data.decode(errors="replace").splitlines() for data in pair)
            diff += difflib.unified_diff(before, after, name, name, n=0, lineterm="")
    if len(diff) > MOST_DIFF_LINES:
        diff[MOST_DIFF_LINES:] = [f"and {len(diff) - MOST_DIFF_LINES} more lines"]
    summary = [f"{kind}: {_some(names)}" for kind, names in kinds.items() if names]
    return summary + [line if len(line) <= 300 else f"{line[:300]}…" for line in diff]
