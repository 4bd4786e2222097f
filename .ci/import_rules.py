"""Runs import-linter over the core and whichever plugins the checkout has."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BESIDE_THE_CORE = {"kit", "testing"}
PUBLIC = {"cli", "errors", "files", "kit", "services"}

packages = sorted(manifest.parent for manifest in ROOT.glob("plugins/*/*/*/plugin.json"))
plugins = [package.name for package in packages]
modules = {path.stem for path in (ROOT / "core" / "openclaw").glob("[a-z]*")} - {"py"}


def listed(names: list[str] | set[str], prefix: str = "") -> str:
    return "".join(f"\n    {prefix}{name}" for name in sorted(names))


RULES = f"""
[importlinter]
root_packages ={listed(["openclaw", *plugins])}

[importlinter:contract:core]
name = The core imports no plugin
type = forbidden
source_modules = openclaw
forbidden_modules ={listed(plugins)}

[importlinter:contract:beside]
name = The core imports neither the kit nor the test helpers
type = forbidden
source_modules ={listed(modules - BESIDE_THE_CORE, "openclaw.")}
forbidden_modules ={listed(BESIDE_THE_CORE, "openclaw.")}

[importlinter:contract:plugins]
name = No plugin imports another
type = independence
modules ={listed(plugins)}

[importlinter:contract:public]
name = Plugins import only the public API
type = forbidden
allow_indirect_imports = True
source_modules ={listed(plugins)}
forbidden_modules ={listed(modules - PUBLIC, "openclaw.")}
"""

with tempfile.NamedTemporaryFile("w", suffix=".ini") as file:
    file.write(RULES)
    file.flush()
    folders = [ROOT / "core", *(package.parent for package in packages)]
    linter = Path(sys.executable).with_name("lint-imports")
    env = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, folders))}
    sys.exit(subprocess.call([linter, "--config", file.name, "--no-cache"], env=env))
