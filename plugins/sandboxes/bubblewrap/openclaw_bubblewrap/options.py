"""`Walls`, in the words of bubblewrap and prlimit."""

import resource
from collections.abc import Iterator
from pathlib import Path

from openclaw.services import Walls

PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
PROGRAMS = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32")
# Not all of /etc, which has passwords and keys.
SETTINGS = (
    "alternatives", "ca-certificates", "fonts", "ld.so.cache", "ld.so.conf", "ld.so.conf.d",
    "localtime", "mime.types", "os-release", "pki/ca-trust", "pki/tls/certs", "protocols",
    "services", "ssl/cert.pem", "ssl/certs", "ssl/openssl.cnf", "terminfo",
)  # fmt: skip
USER = "1000"


def options(walls: Walls, folder: Path, scratch: Path) -> Iterator[str | Path]:
    yield from ("--unshare-all", "--unshare-user", "--disable-userns", "--die-with-parent")
    yield from ("--cap-drop", "ALL", "--uid", USER, "--gid", USER, "--hostname", "sandbox")
    yield from _system(walls, scratch)
    if walls.network:
        yield from ("--share-net", "--ro-bind-try", "/etc/resolv.conf", "/etc/resolv.conf")
    yield from ("--proc", "/proc", "--dev", "/dev")
    for temporary in ("/tmp", "/dev/shm"):
        yield from ("--size", str(walls.tmp_size)) if walls.tmp_size else ()
        yield from ("--tmpfs", temporary)
    for mount in walls.mounts:
        yield from ("--bind" if mount.writable else "--ro-bind", mount.source, mount.target)
    # Root could change the kernel's settings in /proc. The other two have no limit on their size.
    for fixed in ("/proc", "/dev", "/"):
        yield from ("--remount-ro", fixed)
    yield "--clearenv"
    for name, value in ({"PATH": PATH} | walls.env).items():
        yield from ("--setenv", name, value)
    yield from ("--chdir", folder)


def limits(walls: Walls) -> list[str]:
    """What to put before a command, inside: only there are its processes counted by themselves."""
    command = ["/usr/bin/env", "prlimit", "--core=0"]
    for name, kind, wanted in (
        ("nproc", resource.RLIMIT_NPROC, walls.processes),
        ("data", resource.RLIMIT_DATA, walls.memory),
        ("fsize", resource.RLIMIT_FSIZE, walls.file_size),
    ):
        ours = resource.getrlimit(kind)[1]
        if wanted and (ours == resource.RLIM_INFINITY or wanted < ours):
            command.append(f"--{name}={wanted}")
    return [*command, "--", "nice"]


def _system(walls: Walls, scratch: Path) -> Iterator[str | Path]:
    shown = [*map(Path, PROGRAMS), *(Path("/etc", name) for name in SETTINGS)]
    for path in shown:
        if path.is_symlink() and path.parent == Path("/"):
            yield from ("--symlink", path.readlink(), path)
        else:
            yield from ("--ro-bind-try", path, path)
    for path in walls.hidden:
        is_inside = any(folder in path.parents for folder in shown)
        is_outermost = not any(p in walls.hidden and p not in shown for p in path.parents[:-1])
        if is_inside and is_outermost and path.exists() and path == path.resolve():
            cover = (
                ("--tmpfs", path, "--remount-ro") if path.is_dir() else ("--ro-bind", "/dev/null")
            )
            yield from (*cover, path)
    for name, text in (
        ("passwd", f"sandbox:x:{USER}:{USER}::{walls.env.get('HOME', '/')}:/bin/sh\n"),
        ("group", f"sandbox:x:{USER}:\n"),
        ("hosts", "127.0.0.1 localhost sandbox\n::1 localhost\n"),
    ):
        (scratch / name).write_text(text)
        yield from ("--ro-bind", scratch / name, f"/etc/{name}")
