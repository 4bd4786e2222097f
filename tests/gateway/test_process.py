import json
import signal
import socket
import stat
import threading
from functools import partial

import pytest
import trio

from openclaw.kit.client import GatewayError, connect, find_gateway, local_gateway
from openclaw.testing import GatewayProcess, until

pytestmark = pytest.mark.slow

SLOW_PARTS = """
    import trio
    from starlette.responses import PlainTextResponse
    from openclaw import Chat, Message, Receipt, Sender, hookimpl
    from openclaw.services import HttpRoute

    @hookimpl
    async def lifespan(host):
        async def ask(request):
            owner, chat = Sender(id="me", role="owner"), Chat(channel="file", id="chat")
            message = Message(id="1", chat=chat, sender=owner, text="hi", vouched=True)
            outcome = await host.outcome((await host.receive(message)).turn_ids[0])
            return PlainTextResponse(outcome.reply.text)

        yield HttpRoute(path="/ask", handle=ask)

    @hookimpl
    async def deliver(part, host):
        await trio.sleep(0.3)
        (host.config.home / "delivered").write_text(part.text)
        return Receipt()
"""


@pytest.fixture
def held(model_server):
    """The model answers only once this is set."""
    release = threading.Event()
    model_server.otherwise = lambda _: release.wait(90) and "at last"
    yield release
    release.set()


async def problems(config):
    """What health says of the config; None while the gateway reopens."""
    try:
        async with connect(config) as client:
            found = (await client.call("health"))["problems"]
    except GatewayError:
        return None
    return " ".join(one["message"] for one in found if one["name"] in ("config", "gateway"))


async def until_problem(config, words):
    async def check():
        said = await problems(config)
        return words in (said or "") if words else said == ""

    await until(check)


def test_a_first_start_makes_a_secret_and_a_second_gateway_is_refused(claw):
    claw.set("gateway.auth.mode", "none")
    written = claw.config_path.read_bytes()
    claw.extension("parts", SLOW_PARTS)
    with GatewayProcess(claw) as first:
        assert "always asks for its secret" in first.output
        assert first.http("GET", "/ask", token="")[0] == 401
        token = claw.cli("gateway", "token").stdout.strip()
        assert first.http("GET", "/ask", token=token)[0] == 200
        refusal = claw.cli("gateway", "--port", "0", check=False).stderr
        assert f"(pid {first.process.pid}, port {first.port})" in refusal
        assert refusal.count("\n") == 1
        folder = claw.config().data_dir()
        for file in [*(folder / "gateway").iterdir(), folder / "logs/gateway.log"]:
            assert stat.S_IMODE(file.stat().st_mode) == 0o600, file
        with GatewayProcess(claw, "--force") as second:
            assert first.process.wait() == 0
            assert second.http("GET", "/ask", token=token)[0] == 200
    assert local_gateway(claw.config()) is None, "a killed gateway leaves no claim"
    assert claw.config_path.read_bytes() == written and token not in first.output


def test_a_taken_port_is_one_line(claw):
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = other.getsockname()[1]
        done = claw.cli("gateway", "run", "--port", str(port), check=False)
    [line] = done.stderr.splitlines()
    assert done.returncode == 1 and f"Port {port} on 127.0.0.1 is taken" in line


async def test_a_signal_drains_answers_and_the_last_send(claw, model_server, held):
    claw.extension("parts", SLOW_PARTS)
    answers = []
    with GatewayProcess(claw) as gateway:

        async def http(path):
            answers.append(await trio.to_thread.run_sync(gateway.http, "GET", path))

        async with connect(claw.config(), events=True) as client, trio.open_nursery() as tasks:
            tasks.start_soon(http, "/ask")
            await client.call(
                "chat.send", {"sessionKey": "b", "message": "hi", "idempotencyKey": "b"}
            )
            await until(lambda: len(model_server.requests) == 2)
            gateway.process.send_signal(signal.SIGINT)
            await until(lambda: gateway.http("GET", "/readyz")[0] == 503)
            assert gateway.http("GET", "/ask")[0] == 503
            with pytest.raises(GatewayError, match="stopping"):
                await client.call("agent", {"message": "late", "idempotencyKey": "c"})
            held.set()
            finals = set()
            while (event := await client.event("chat", "shutdown"))[0] == "chat":
                finals |= {event[1]["sessionKey"]} if event[1]["state"] == "final" else set()
        assert finals == {"agent:main:main", "agent:main:b"}
        assert gateway.process.wait(60) == 0 and answers == [(200, "at last")]
    assert (claw.home / "delivered").read_text() == "at last"


async def test_work_that_outlasts_a_stop_goes_on_at_the_next_start(
    claw, model_server, held, free_port
):
    claw.set("gateway.port", free_port())
    run = {"message": "hi", "idempotencyKey": "k"}
    with GatewayProcess(claw) as gateway:
        async with connect(claw.config()) as client:
            await client.call("agent", run)
            await until(lambda: model_server.requests)
            gateway.process.terminate()
            await until(lambda: "A second signal" in gateway.output)
            gateway.process.terminate()
            assert gateway.process.wait(20) == -signal.SIGTERM

        impatient = claw.extension(
            "impatient", "import openclaw_gateway.process as p\np.DRAIN_SECONDS = 0.1"
        )
        gateway.start()
        await until(lambda: len(model_server.requests) == 2)
        assert gateway.stop() == 0 and "Work was left" in gateway.output

        impatient.unlink()
        held.set()
        gateway.start()
        async with connect(claw.config()) as client:
            final = await client.call("agent", run, accepted=lambda _: None)
            assert final["result"]["payloads"][0]["text"] == "at last"
            assert (await client.call("chat.history", {"sessionKey": "main"}))["totalMessages"] == 2


async def test_agent_local_takes_its_turn_beside_a_running_gateway(claw, model_server, held):
    local = partial(claw.cli, "agent", "--local", "--session-key", "main", "-m", "second")
    with GatewayProcess(claw):
        async with connect(claw.config()) as client:
            await client.call("agent", {"message": "first", "idempotencyKey": "k"})
            await until(lambda: model_server.requests)

            async def release_once_it_waits():
                async def waiting():
                    return (await client.call("health"))["queue"]["waiting"]

                await until(waiting)
                assert len(model_server.requests) == 1
                held.set()

            async with trio.open_nursery() as tasks:
                tasks.start_soon(release_once_it_waits)
                assert (await trio.to_thread.run_sync(local)).stdout.strip() == "at last"
            messages = (await client.call("chat.history", {"sessionKey": "main"}))["messages"]
    assert [m["content"][0]["text"] for m in messages] == ["first", "at last", "second", "at last"]
    assert len(model_server.requests) == 2


async def test_saved_config_takes_effect_and_a_broken_edit_does_not(claw, model_server):
    included, dotenv = claw.state / "model.json", claw.state / ".env"
    included.write_text('{primary: "test/main"}')
    dotenv.write_text("DOOR=first-secret-0123\n")
    claw.set("agents.defaults.model", {"$include": "model.json"})
    claw.set("gateway.auth.token", "${DOOR}")
    config, good = claw.config(), claw.config_path.read_text()
    with GatewayProcess(claw) as gateway:
        url = f"ws://localhost:{gateway.port}"
        async with connect(config) as client:

            async def model():
                return (await client.call("status"))["sessions"]["defaults"]["model"]

            async def is_spare():
                return await model() == "spare"

            included.write_text('{primary: "test/spare"}')
            await until(is_spare)

            old = await find_gateway(config, url=url, secret="first-secret-0123")
            async with connect(old, events=True) as with_old_secret:
                dotenv.write_text("DOOR=second-secret-0123\n")
                with pytest.raises(GatewayError, match="secret has changed"):
                    await with_old_secret.event("none")

            for text, cause in [
                ("", "is empty or gone"),
                (good.replace("${DOOR}", "${GONE}"), "needs GONE"),
                (good.replace('"$include"', '"primary": 3, "$include"'), "primary"),
                ("{ gateway: ", "openclaw.json:1"),
            ]:
                claw.config_path.write_text(text)
                await until_problem(config, cause)
                assert await model() == "spare" and cause in gateway.output
            told = claw.cli("health", "--json", check=False)
            assert (
                told.returncode == 1
                and "not in force" in json.loads(told.stdout)["problems"][0]["message"]
            )
            claw.config_path.write_text(good)
            await until_problem(config, "")
        async with connect(await find_gateway(config, url=url, secret="second-secret-0123")):
            assert gateway.output.count("Listening on") == 1


async def test_new_plugins_or_a_new_address_reopen_the_host_or_fall_back(claw, free_port):
    claw.set("gateway.port", first := free_port())
    claw.extension("parts", SLOW_PARTS)
    config = claw.config()
    with GatewayProcess(claw) as gateway:

        async def reopened(path, value):
            before = gateway.output.count("Listening on")
            claw.set(path, value)
            await until(lambda: gateway.output.count("Listening on") > before)

        async with connect(config, events=True) as client:
            await reopened("plugins.entries.parts.enabled", False)
            assert "restartExpectedMs" in (await client.event("shutdown"))[1]
        assert gateway.http("GET", "/ask")[0] == 404

        with socket.create_server(("127.0.0.1", 0)) as other:
            await reopened("gateway.port", other.getsockname()[1])
        assert "is taken" in await problems(config) and gateway.http("GET", "/healthz")[0] == 200

        await reopened("gateway.port", second := free_port())
        assert await problems(config) == "" and local_gateway(config).url.endswith(f":{second}")
        socket.create_server(("127.0.0.1", first)).close()

        claw.extension("guard", "from openclaw import hookimpl\n@hookimpl\ndef before_tool(:")
        await reopened("plugins.entries.guard.enabled", True)
        assert 'guard "guard" is broken' in await problems(config)
        assert gateway.process.poll() is None and "Traceback" not in gateway.output
