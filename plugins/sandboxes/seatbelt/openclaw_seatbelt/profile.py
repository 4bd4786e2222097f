"""`Walls`, as a Seatbelt profile. Of two rules that match, the later one wins."""

from pathlib import Path

from openclaw.services import Walls

# Not all of /System or /opt/homebrew: one has the users' volume, the other databases and settings.
PROGRAMS = (
    "/bin", "/sbin", "/usr/bin", "/usr/sbin", "/usr/lib", "/usr/libexec", "/usr/share",
    "/System/Library", "/System/Cryptexes", "/System/Volumes/Preboot/Cryptexes", "/Library/Apple",
    "/Library/Developer/CommandLineTools", "/Applications/Xcode.app", "/private/var/select",
    "/private/var/db/dyld", "/private/var/db/timezone", "/private/etc/ssl/cert.pem",
    "/private/etc/ssl/openssl.cnf", "/private/etc/hosts", "/private/etc/localtime",
    *(
        f"{prefix}/{name}"
        for prefix in ("/opt/homebrew", "/usr/local")
        for name in ("Cellar", "bin", "lib", "opt", "share")
    ),
)  # fmt: skip
BASE = """\
(version 1)
(deny default)
(allow process-exec process-fork)
(allow signal process-info* (target same-sandbox))
(allow sysctl-read (sysctl-name-prefix "hw.") (sysctl-name-prefix "machdep.cpu.")
  (sysctl-name-prefix "kern.os") (sysctl-name "kern.argmax" "kern.hostname" "kern.version"
  "kern.maxfilesperproc" "kern.usrstack64" "sysctl.proc_translated"))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow file-read* (literal "/" "/etc" "/tmp" "/var" "/dev/random" "/dev/urandom"))
(allow file-read* file-write-data file-ioctl (literal "/dev/null" "/dev/zero" "/dev/tty")
  (subpath "/dev/fd"))"""
NETWORK = """\
(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))
(allow system-socket)
(allow mach-lookup (global-name "com.apple.trustd.agent" "com.apple.networkd"
  "com.apple.SystemConfiguration.DNSConfiguration" "com.apple.SystemConfiguration.configd"))"""


def profile(walls: Walls, temporary: Path) -> tuple[str, dict[str, Path]]:
    """The rules, and their parameters. A path is never in the text, where it could be a rule."""
    names: dict[Path, str] = {}

    def rule(action: str, match: str, path: Path) -> str:
        name = names.setdefault(path, f"P{len(names)}")
        return f'({action} ({match} (param "{name}")))'

    readable = [*map(Path, PROGRAMS), temporary, *(mount.source for mount in walls.mounts)]
    writable = [temporary, *(mount.source for mount in walls.mounts if mount.writable)]
    above = sorted({folder for path in readable for folder in path.parents})
    rules = [
        BASE,
        *([NETWORK] if walls.network else []),
        *(rule("allow file-read* file-map-executable", "subpath", Path(p)) for p in PROGRAMS),
        *(rule("deny file-read*", "subpath", path) for path in walls.hidden if path.name),
        *(rule("allow file-read-metadata", "literal", path) for path in above),
        *(
            rule("allow file-read* file-map-executable", "subpath", path)
            for path in readable[len(PROGRAMS) :]
        ),
        *(rule("allow file-write*", "subpath", path) for path in writable),
        # Or it could put a link in a folder's place, for the next call to follow.
        *(rule("deny file-write-unlink", "literal", path) for path in writable),
        "(deny file-link)",  # a hard link would make a read-only file writable
    ]
    return "\n".join(rules), {name: path for path, name in names.items()}
