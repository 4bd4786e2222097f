import functools
import gc
import json
import logging
import os
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path
from unittest import mock

import pytest
import trio
from hypothesis import HealthCheck, settings

from openclaw.cli.main import YOUNG_OBJECTS, main
from openclaw.loading import import_plugin
from openclaw.testing import Installation

# Every run tries the same few examples. To search for new faults: --hypothesis-profile=long
PATIENT = settings(deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow])
settings.register_profile("quick", PATIENT, max_examples=100, derandomize=True)
settings.register_profile("long", PATIENT, max_examples=5000, derandomize=False)
settings.load_profile("quick")


def pytest_xdist_auto_num_workers():
    """One more than the processors, since many tests wait on a child."""
    return min((os.cpu_count() or 1) + 1, 12)


def pytest_itemcollected(item):
    if "chromium" in item.fixturenames:
        item.add_marker("slow")


def pytest_configure():
    """Run in the background, this process ignores SIGINT, and its children would too."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_collection_finish():
    """Or each full collection walks every test and library that was imported."""
    gc.freeze()
    gc.set_threshold(YOUNG_OBJECTS)


@pytest.fixture
def run_main(claw, capfd, monkeypatch):
    """The real command, run in this process to save the cost of starting one."""
    log = logging.getLogger("openclaw")
    monkeypatch.chdir(claw.home)

    def run(*arguments, code=0, input=b""):
        (source := claw.home / "stdin").write_bytes(input)
        with (
            mock.patch.dict(os.environ, claw.env, clear=True),
            mock.patch.multiple(log, handlers=[], propagate=True, level=log.level),
            source.open() as stdin,
            mock.patch.multiple(sys, argv=["openclaw", *arguments], stdin=stdin),
            pytest.raises(SystemExit) as ended,
        ):
            main()
        printed = capfd.readouterr()
        assert ended.value.code == code, printed
        assert "This is a bug" not in printed.out + printed.err
        return printed

    return run


@pytest.fixture
def cli(run_main, capfd):
    """For async tests: it runs in a thread, and gives the JSON or all that was printed."""

    def run(*arguments, code=0):
        capfd.readouterr()
        printed = run_main(*arguments, code=code)
        return json.loads(printed.out) if "--json" in arguments else printed.out + printed.err

    async def in_thread(*arguments, **options):
        return await trio.to_thread.run_sync(functools.partial(run, *arguments, **options))

    return in_thread


@pytest.fixture(scope="session")
def module_of(tmp_path_factory):
    """Gives a bundled plugin's module, as a host imports it: `module_of("cron", "times")`."""
    found = {one.id: one for one in Installation(tmp_path_factory.mktemp("home")).config().plugins}
    return lambda plugin, name: import_plugin(found[plugin], name)


@pytest.fixture(scope="session")
def free_port():
    """Gives a port that stays free: the system hands out only higher ones by itself."""
    ports = iter(range(20_000, 32_768))

    def find():
        for port in ports:
            with suppress(OSError), socket.socket() as probe, ExitStack() as trying:
                # Holding the number in UDP tells the other workers that it is taken.
                claim = trying.enter_context(socket.socket(type=socket.SOCK_DGRAM))
                claim.bind(("127.0.0.1", port))
                probe.bind(("127.0.0.1", port))
                claims.push(trying.pop_all())
                return port
        pytest.fail("No port is free.")

    with ExitStack() as claims:
        yield find


@pytest.fixture(scope="session")
def bwrap():
    if not shutil.which("bwrap"):
        pytest.skip("bubblewrap is not installed")
    if subprocess.run(["bwrap", "--unshare-user", "--ro-bind", "/", "/", "true"]).returncode:
        pytest.skip("bubblewrap may not make user namespaces here")


class Isolation:
    """Runs programs from npm, whose defaults reach out, where loopback is the only network."""

    def __init__(self, request, scratch):
        self._request, self._scratch, self._installed = request, scratch, {}
        user = [] if os.geteuid() == 0 else ["--map-root-user"]
        loopback = ["sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
        self._cut_off = ["unshare", "--net", *user, *loopback]

    def install(self, variable, *packages, script=None):
        """Gives their folder. `variable` may name one where `npm install --prefix` was run."""
        folder = Path(os.environ.get(variable) or self._scratch / variable)
        if not (os.environ.get(variable) or (folder / "node_modules").exists()):
            folder.mkdir(exist_ok=True)
            # Old releases of the original would fetch this with git. Only their WhatsApp needs it.
            (folder / "empty").mkdir(exist_ok=True)
            (folder / "empty/package.json").write_text('{"name": "libsignal", "version": "0.0.0"}')
            emptied = {"dependencies": {"libsignal": "file:empty"}}
            emptied["overrides"] = {"libsignal": "$libsignal"}
            (folder / "package.json").write_text(json.dumps(emptied))
            flags = ["--ignore-scripts", "--legacy-peer-deps", "--prefix", folder]
            subprocess.run(["npm", "install", *flags, *packages], check=True)
            if script:
                subprocess.run([*self._cut_off, "node", folder / script], check=True)
        self._installed[variable] = str(folder)
        return folder

    def entered(self):
        """True where the test is cut off. Elsewhere it is run again there, and must pass."""
        if os.environ.get("OPENCLAW_TEST_CUT_OFF"):
            links = json.loads(subprocess.check_output(["ip", "-json", "link", "show", "up"]))
            assert [link["ifname"] for link in links if link] == ["lo"]
            return True
        test = [sys.executable, "-m", "pytest", "-q", "-m", "opt_in", self._request.node.nodeid]
        done = subprocess.run(
            [*self._cut_off, *test],
            env=os.environ | self._installed | {"OPENCLAW_TEST_CUT_OFF": "1"},
            cwd=self._request.config.rootpath,
            capture_output=True,
            text=True,
        )
        assert "1 passed" in done.stdout, done.stdout + done.stderr
        return False


@pytest.fixture
def isolation(request, tmp_path_factory):
    if missing := [p for p in ("node", "npm", "unshare", "ip") if not shutil.which(p)]:
        pytest.skip(f"it needs {', '.join(missing)}")
    return Isolation(request, tmp_path_factory.getbasetemp())


@pytest.fixture
def cut_off_original(isolation):
    """Gives the command of npm's `openclaw`; or None, once the test has passed in isolation."""
    version = subprocess.check_output(["node", "--version"], text=True)
    if int(version.lstrip("v").split(".")[0]) < 24:
        pytest.skip(f"it needs Node 24, not {version.strip()}")

    def find(release="2026.9.6", variable="OPENCLAW_ORIGINAL"):
        folder = isolation.install(variable, f"openclaw@{release}")
        if isolation.entered():
            return ["node", f"{folder}/node_modules/openclaw/openclaw.mjs"]
        return None

    return find


def _fail_a_skip(report):
    if report.skipped and os.environ.get("FAIL_ON_SKIP"):
        report.outcome, report.longrepr = "failed", f"FAIL_ON_SKIP is set: {report.longrepr[-1]}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _fail_a_skip((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _fail_a_skip((yield))
