"""Bundles every plugins/<kind>/<id> into the wheel, with its dependencies and extras.

The packages go under `openclaw/_bundled`, so that the same plugin installed by itself owns
different files and can be removed again.
"""

import tomllib
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from hatchling.metadata.plugin.interface import MetadataHookInterface


class PluginDependencies(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        files = sorted(Path(self.root).glob("plugins/*/*/pyproject.toml"))
        projects = [self.config, *(tomllib.loads(f.read_text("utf-8"))["project"] for f in files)]
        needed: set[str] = set()
        extras: dict[str, set[str]] = {}
        for project in projects:
            needed.update(project.get("dependencies", []))
            for extra, packages in project.get("optional-dependencies", {}).items():
                extras.setdefault(extra, set()).update(packages)
        metadata["dependencies"] = sorted(needed)
        metadata["optional-dependencies"] = {name: sorted(extras[name]) for name in extras}


class PluginPackages(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            return  # discovery reads the checkout's plugins/ folder
        for manifest in Path(self.root).glob("plugins/*/*/*/plugin.json"):
            for file in manifest.parent.rglob("*"):
                if file.is_file() and "__pycache__" not in file.parts:
                    inside = file.relative_to(manifest.parent.parent).as_posix()
                    build_data["force_include"][str(file)] = f"openclaw/_bundled/{inside}"
