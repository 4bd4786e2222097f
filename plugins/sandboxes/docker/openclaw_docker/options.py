"""`Walls`, as options that Docker and Podman both take."""

from collections.abc import Iterator

from openclaw.services import Walls


def confinement(walls: Walls) -> Iterator[str]:
    yield from ("--network", walls.network or "none")
    yield from ("--cap-drop", "ALL", "--security-opt", "no-new-privileges")
    yield from ("--log-driver", "none")  # or all that it prints would be kept on the disk
    if walls.backend == "podman":  # it would pass on our proxies, and add folders of no set size
        yield from ("--http-proxy=false", "--read-only-tmpfs=false")
    size = f",size={walls.tmp_size}" if walls.tmp_size else ""
    yield from ("--tmpfs", f"/tmp:rw,exec,nosuid,nodev,mode=1777{size}")
    for mount in walls.mounts:
        fields = ["type=bind", f"source={mount.source}", f"target={mount.target}"]
        fields += [] if mount.writable else ["readonly"]
        yield from ("--mount", ",".join(map(_csv, fields)))


def limits(walls: Walls, cpus: float | None) -> Iterator[str]:
    for option, value in (
        ("--memory", walls.memory),
        ("--memory-swap", walls.memory),  # the same: no swap on top
        ("--pids-limit", walls.processes),
        ("--shm-size", walls.tmp_size),
        ("--cpus", cpus),
        ("--ulimit", walls.file_size and f"fsize={walls.file_size}:{walls.file_size}"),
    ):
        yield from (option, str(value)) if value else ()


def _csv(field: str) -> str:
    """A comma in a file's name must not begin another field."""
    quoted = field.replace('"', '""')
    return f'"{quoted}"' if any(mark in field for mark in ',"\r\n') else field
