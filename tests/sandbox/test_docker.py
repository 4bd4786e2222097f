"""But for the contract, against a stand-in that records its arguments and isolates nothing."""

import csv
import os
import shutil

import pytest

from openclaw.testing import until
from openclaw.testing.conformance.sandbox import SandboxSuite

STAND_IN = r"""
printf '%s\0' "$@" END-OF-CALL >>$HOME/calls  # in one write, since it may be killed at any time
case $1 in
info) test -e $HOME/down && { echo Cannot connect to the daemon >&2; exit 1; }; cat $HOME/info;;
image) test "$5" = absent && { echo No such image >&2; exit 1; }; echo sha256:1234;;
images) cat $HOME/committed 2>&-;;
commit) echo 5678 >$HOME/committed;;
create) while [ "$1" != --env-file ]; do shift; done; cp "$2" $HOME/env;;
start) test -e $HOME/hang && exec sleep 300; echo from the container;;
esac; exit 0
"""


@pytest.mark.opt_in
@pytest.mark.skipif(not shutil.which("docker"), reason="needs Docker and debian:bookworm-slim")
class TestTheContract(SandboxSuite):
    plugin = "docker"


@pytest.fixture
def engine(claw, program):
    program("docker", STAND_IN)
    program("podman", STAND_IN)
    (claw.home / "info").write_text("{}")
    claw.set("agents.defaults.sandbox", {"mode": "all", "backend": "docker"})

    def calls(verb):
        log = claw.home / "calls"
        made = log.read_text().split("END-OF-CALL\0")[:-1] if log.exists() else []
        return [call.split("\0")[:-1] for call in made if call.startswith(f"{verb}\0")]

    return calls


def values(call, option):
    return [call[at + 1] for at, word in enumerate(call) if word == option]


async def test_a_container_is_closed_by_default(claw, open_as, engine):
    async with open_as("owner") as owner:
        assert await owner.sh("make it") == "from the container"
    [create], [start], [remove] = map(engine, ("create", "start", "rm"))
    expected = {
        "--network": "none", "--cap-drop": "ALL", "--security-opt": "no-new-privileges",
        "--memory": str(2**30), "--pids-limit": "256", "--workdir": "/workspace", "--pull": "never",
        "--user": f"{os.geteuid()}:{os.getegid()}",
    }  # fmt: skip
    assert {option: values(create, option)[0] for option in expected} == expected
    assert "--read-only" in create and create[-1] == "make it"
    assert [mount.split(",target=")[1] for mount in values(create, "--mount")] == [
        "/workspace",
        "/inbox,readonly",
    ]
    assert values(create, "--name") == [start[-1]] == [remove[-1]]


async def test_settings_reach_the_engine(claw, open_as, engine):
    (odd := claw.home / 'a,target="b').mkdir()
    docker = {"image": "mine:1", "network": "bridge", "readOnlyRoot": False, "env": {"A": "b c"}}
    docker |= {"memory": "1.5g", "cpus": 0.5, "pidsLimit": 0, "binds": [f"{odd}:/data:ro"]}
    claw.set("agents.entries.main.sandbox", {"backend": "podman", "docker": docker})
    (claw.home / "info").write_text('{"host": {"security": {"rootless": true}}}')
    async with open_as("owner") as owner:
        await owner.ok("exec", command="true")
    [create] = engine("create")
    expected = {"--network": ["bridge"], "--memory": [str(3 * 2**29)], "--cpus": ["0.5"]}
    expected |= {"--pids-limit": [], "--user": ["0:0"]}
    assert {option: values(create, option) for option in expected} == expected
    assert "--read-only" not in create and engine("image")[0][-1] == "mine:1"
    [fields] = csv.reader(values(create, "--mount")[-1:])
    assert fields == ["type=bind", f"source={odd}", "target=/data", "readonly"]
    assert (claw.home / "env").read_text() == "HOME=/workspace\nLANG=C.UTF-8\nA=b c\n"


async def test_the_setup_command_runs_once_and_without_our_folders(claw, open_as, engine):
    claw.set("agents.defaults.sandbox", {"mode": "all", "docker": {"setupCommand": "prepare"}})
    async with open_as("owner") as owner:
        for _ in range(2):
            await owner.ok("exec", command="true")
    setup, *commands = engine("create")
    [(_, _, tag)] = engine("commit")
    assert setup[-1] == "prepare" and "--mount" not in setup
    assert [tag in command for command in commands] == [True, True]


async def test_a_stopped_or_late_call_has_its_container_removed(claw, open_as, engine):
    (claw.home / "hang").touch()
    async with open_as("owner") as owner:
        turn_id = await owner.start("exec", command="serve")
        await until(lambda: engine("start"))
        await owner.host.stop("agent:main:main")
        await owner.host.outcome(turn_id)
        await until(lambda: engine("rm"))
        assert "timed out" in await owner.sh("serve", timeoutSeconds=0.05)
        await owner.ok("exec", command="serve", background=True)
    names = [values(create, "--name")[0] for create in engine("create")]
    assert [(call[1], call[-1]) for call in engine("rm")] == [("--force", name) for name in names]
    assert len(names) == 3


async def test_what_is_missing_is_named(claw, open_as, engine):
    claw.set("agents.defaults.sandbox.docker.image", "absent")
    async with open_as("owner") as owner:
        assert "Run `docker pull absent`" in await owner.error("exec", command="true")
        (claw.home / "down").touch()
        assert "Cannot connect to the daemon. Start docker" in await owner.error("ls")
    assert engine("create") == []
