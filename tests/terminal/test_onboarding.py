"""`openclaw onboard` as a newcomer meets it: in a real terminal."""

import re
import shutil
import stat

import pytest

from openclaw.kit.client import local_gateway
from openclaw.testing import LoopbackServer, ModelServer, Response

from ..channels.telegram.stand_in import TelegramServer

KEY, WRONG_KEY, OWNER, STRANGER = "sk-right-0123456789", "sk-wrong-9876543210", 111, 222


class KeyedServer(ModelServer):
    def _respond(self, request):
        if request.headers.get("authorization") != f"Bearer {KEY}":
            return Response({"error": {"message": "Incorrect API key provided"}}, 401)
        if request.path == "/v1/models":
            return Response({"data": [{"id": "embedder"}, {"id": "big", "max_model_len": 99000}]})
        return super()._respond(request)


@pytest.fixture
def server():
    with KeyedServer() as server:
        server.otherwise = "Hello there!"
        yield server


def answer(screen, prompt, keys, *, hidden=False):
    """Waits until the cursor stands after that prompt."""
    inner = screen.screen
    screen.until(lambda: prompt in inner.display[inner.cursor.y] and screen.echoes != hidden)
    seen = len(screen.written)
    screen.type(keys if keys == "\x03" else f"{keys}\n")
    screen.until(lambda: b"\n" in screen.written[seen:])


def said(screen):
    return "".join(line.ljust(80) for line in screen.lines)


@pytest.mark.slow
def test_from_an_empty_home_to_a_reply_on_telegram(claw, terminal, server):
    shutil.rmtree(claw.state)
    claw.env["OPENCLAW_GATEWAY_PORT"] = "0"
    with TelegramServer() as telegram:
        screen = terminal()
        answer(screen, "Choose", "server")
        answer(screen, "Its address", server.url.removeprefix("http://"))
        answer(screen, "API key", WRONG_KEY, hidden=True)
        screen.shows("refused that key")
        answer(screen, "API key", KEY, hidden=True)
        answer(screen, "Which model?", "")
        screen.shows('/big works: "Hello there!"')

        answer(screen, "Chat app (", f"telegram apiRoot={telegram.url}")
        answer(screen, "BotFather", "4242:not-the-token", hidden=True)
        answer(screen, "0 for none", "")
        assert claw.config().get("channels") is None
        answer(screen, "BotFather", telegram.token, hidden=True)
        screen.shows("telegram works: @claw_bot")

        screen.shows("It answers with a code")
        telegram.say(STRANGER, "me first")
        telegram.say(OWNER, "hi")
        screen.until(lambda: telegram.shown(OWNER) and telegram.shown(STRANGER))
        answer(screen, "The code", "WRONG123")
        answer(screen, "The code", re.search(r"\b[A-Z2-9]{8}\b", telegram.shown(OWNER)[0])[0])
        screen.shows(f"Paired telegram sender {OWNER}")
        answer(screen, "in the background", "n")
        screen.shows("until you press Ctrl-C")

        server.otherwise = "Good morning to you."
        telegram.say(OWNER, "Good morning")
        screen.until(lambda: "Good morning to you." in telegram.shown(OWNER))
        screen.type("\x03")
        assert screen.exit_code() == 0
        assert len(telegram.shown(STRANGER)) == 1 and not local_gateway(claw.config())
        for secret in (KEY, WRONG_KEY, telegram.token, "not-the-token"):
            assert secret.encode() not in screen.written
        assert KEY not in claw.config_path.read_text()
        assert stat.S_IMODE((claw.state / ".env").stat().st_mode) == 0o600

        # A second time, Enter keeps everything.
        claw.config_path.write_text(before := f"// mine\n{claw.config_path.read_text()}")
        screen = terminal("onboard", "--skip-daemon", "--skip-ui")
        answer(screen, "Keep it?", "")
        answer(screen, "Chat app (", "")
        assert screen.exit_code() == 0
        assert "Already in the config: telegram" in said(screen) and "Owner" not in said(screen)
        assert claw.config_path.read_text() == before


@pytest.mark.slow
def test_a_refused_key_is_asked_for_again_and_ctrl_c_keeps_the_right_one(claw, terminal, server):
    claw.set(
        "models.providers.openai", {"baseUrl": f"{server.url}/v1", "api": "openai-completions"}
    )
    claw.env["OPENAI_API_KEY"] = WRONG_KEY
    (claw.state / "state").mkdir()
    (claw.state / "state" / "openclaw.sqlite").touch()
    screen = terminal("onboard")
    screen.shows("openclaw migrate")
    screen.shows("with the key in OPENAI_API_KEY")
    answer(screen, "Choose", "")
    screen.shows("the API key was refused")
    assert not (claw.state / ".env").exists()
    answer(screen, "API key for openai", KEY, hidden=True)
    answer(screen, "Chat app (", "\x03")
    assert screen.exit_code() == 130 and screen.echoes
    assert b"sk-" not in screen.written
    # The shell's wrong key does not hide the saved one.
    server.requests.clear()
    assert claw.cli("agent", "-m", "hi").stdout.strip() == "Hello there!"
    assert len(server.requests) == 1


@pytest.mark.slow
def test_a_running_server_is_found_and_the_terminal_chat_follows(claw, terminal):
    class Listing(ModelServer):
        def _respond(self, request):
            if request.path == "/v1/models":
                return Response({"data": [{"id": "first"}, {"id": "second"}]})
            return super()._respond(request)

    with Listing() as found, LoopbackServer(lambda _: Response(b"<html>")) as other:
        for name in ("ollama", "lmstudio", "sglang"):
            claw.set(f"models.providers.{name}.baseUrl", other.url)
        claw.set("models.providers.vllm.baseUrl", f"{found.url}/v1")
        screen = terminal("onboard", "--skip-channels", "--no-install-daemon")
        answer(screen, "Choose", "9")
        screen.shows("Give a number from 1 to")
        answer(screen, "Choose", "2")
        answer(screen, "Its address", "")
        answer(screen, "Which model?", "2")
        answer(screen, "Chat in this terminal", "")
        screen.prompts()
        found.otherwise = "At your service."
        screen.type("hello\r")
        screen.shows("At your service.")
        assert found.requests[-1].json["model"] == "second"
