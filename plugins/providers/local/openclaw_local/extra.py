"""Says what to install when the `local` extra is missing."""

from importlib.util import find_spec

from openclaw import OpenClawError


def require(*packages: str) -> None:
    if missing := [package for package in packages if find_spec(package) is None]:
        raise OpenClawError(
            f"Local models need packages that are not installed ({', '.join(missing)}). "
            'Run `pip install ".[local]"` in the clone, or `pip install xllamacpp gguf`.'
        )
