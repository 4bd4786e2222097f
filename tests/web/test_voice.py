import array
import base64
import io
import os
import re
import shutil
import subprocess
import sys
import wave
from pathlib import Path

import pytest
import trio

from openclaw import Delta, ModelResponse, OpenClawError, Text, hookimpl
from openclaw.services import SpeechModel, Synthesizer, Transcriber, Voice

from .pressing import press

expect = pytest.importorskip("playwright.sync_api").expect

QUESTION, INTERRUPTION = "What is the weather like in London today?", "Stop."
GOSSIP, WAKING = (
    "The bus was late.",
    "Computer, tell me a very long story about a little red house.",
)
NETWORK = re.compile(r"^HF_|^SSL_CERT|CA_BUNDLE|_proxy$", re.I)
# The fake device plays its file from when it is opened, so each `say` opens it again.
SPY = """
const open = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
let room, device;
navigator.mediaDevices.getUserMedia = async () => {
  window.microphone = (room = new AudioContext().createMediaStreamDestination()).stream;
  return room.stream;
};
window.say = async () => {
  device?.getTracks().forEach((track) => track.stop());
  device = await open({ audio: { echoCancellation: false, noiseSuppression: false } });
  room.context.createMediaStreamSource(device).connect(room);
};
window.played = [];
const start = AudioBufferSourceNode.prototype.start;
AudioBufferSourceNode.prototype.start = function () {
  const sound = { seconds: Math.round(this.buffer.duration), context: this.context };
  this.addEventListener("ended", () => (sound.ended = true));
  played.push(sound);
  start.call(this);
};
"""


def loud_seconds(file):
    with wave.open(str(file)) as sound:
        samples = array.array("h", sound.readframes(sound.getnframes()))
        least = max(samples) / 8
        loud = [at for at, sample in enumerate(samples) if sample > least]
        return (loud[-1] - loud[0]) / sound.getframerate()


class Ears(Transcriber):
    """Knows each sentence by how long it is. It is both `local` and `paid`."""

    def __init__(self):
        self.known, self.heard, self.is_local, self.faults = {}, [], True, []

    @hookimpl
    async def lifespan(self):
        yield self

    async def default(self):
        return SpeechModel(provider="local") if self.is_local else None

    async def transcribe(self, model, recording, *, language, prompt):
        if self.faults:
            raise OpenClawError(self.faults.pop())
        seconds = loud_seconds(recording)
        text = min(self.known, key=lambda text: abs(self.known[text] - seconds))
        self.heard.append((model.provider, text))
        return text


class Mouth(Synthesizer):
    """A sentence that begins with "Once" lasts five minutes."""

    def __init__(self):
        self.read = []

    @hookimpl
    async def lifespan(self):
        yield self

    async def default(self):
        return Voice(provider="mouth")

    async def cost(self, voice, text):
        return 0 if voice.provider == "mouth" else None

    async def speak(self, voice, text, *, opus):
        self.read.append(text)
        with wave.open(file := io.BytesIO(), "wb") as sound:
            sound.setparams((1, 1, 8000, 0, "NONE", ""))
            sound.writeframes(b"\x70\x90" * (4000 * 300 if text.startswith("Once") else 400))
        return file.getvalue()


class Storyteller:
    """Begins the first answer, and never ends it."""

    @hookimpl(tryfirst=True)
    async def call_model(self, turn, emit):
        if turn.message.text == QUESTION:
            await emit(Delta(text="Once it rained. Then it snowed. Then it froze. And then"))
            await trio.sleep_forever()
        return ModelResponse(content=[Text(text="As you wish.")])


@pytest.fixture(scope="module")
def tape(tmp_path_factory):
    return tmp_path_factory.mktemp("microphone") / "tape.wav"


@pytest.fixture
def chromium(chromium, tape):
    if not shutil.which("espeak-ng"):
        pytest.skip("espeak-ng is not installed")
    flags = [
        "--disable-gpu",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        "--no-proxy-server",
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-audio-capture={tape}%noloop",
    ]
    launch = chromium.browser_type.launch
    with launch(executable_path=shutil.which("chromium"), args=flags) as browser:
        yield browser


@pytest.fixture
def ears(claw, gateway):
    claw.set("tools.media.audio.models", [{"provider": "paid"}])
    gateway.plugins["ears"] = Ears()
    return gateway.plugins["ears"]


@pytest.fixture
def mouth(gateway):
    gateway.plugins["mouth"] = Mouth()
    return gateway.plugins["mouth"]


def record(tape, text):
    subprocess.run(["espeak-ng", "-s", "150", "-w", tape, text], check=True)


def spy_on(page):
    page.add_init_script(SPY)
    page.reload()


def test_a_spoken_conversation(claw, gateway, visit, tape, ears, mouth, accessible):
    def say(text):
        record(tape, text)
        page.evaluate("say()")

    for text in (QUESTION, INTERRUPTION, GOSSIP, WAKING):
        record(tape, text)
        ears.known[text] = loud_seconds(tape)
    gateway.plugins["storyteller"] = Storyteller()
    page = visit(permissions=["microphone"])
    spy_on(page)
    status = page.locator(".voice-line [role=status]")

    press(page, "Talk mode")
    expect(status).to_have_text("Listening…")
    say(QUESTION)
    expect(status).to_have_text("Speaking…")
    gateway.until(lambda: mouth.read == ["Once it rained.", "Then it snowed."])
    assert page.evaluate("played.map((s) => [s.seconds, s.context.state])") == [[300, "running"]]
    accessible(page)

    say(INTERRUPTION)
    page.wait_for_function("() => played.length == 2 && played.every((sound) => sound.ended)")
    assert mouth.read[2:] == ["As you wish."]
    assert ears.heard == [("paid", QUESTION), ("paid", INTERRUPTION)]
    expect(status).to_have_text("Listening…")
    press(page, "Turn off")
    assert not page.evaluate("microphone.active")

    ears.heard.clear()
    press(page, "Wake phrase")
    page.get_by_label("Phrases").fill("Computer, 小爪")
    press(page, "Start listening")
    expect(status).to_have_text("Listening for “Computer”")
    say(GOSSIP)
    gateway.until(lambda: ears.heard)
    say(WAKING)
    page.wait_for_function("() => played.length == 3")
    expect(page.get_by_text("tell me a very long story").first).to_be_visible()
    assert ears.heard == [("local", GOSSIP), ("local", WAKING)]
    assert "bus" not in str(gateway.call("chat.history", sessionKey="main"))

    # With no local model, nothing is sent anywhere unless the user has chosen that.
    ears.is_local = False
    with pytest.raises(OpenClawError, match="openclaw speech pull"):
        gateway.call("voice.wake", audioBase64="UklGRg==")
    assert len(ears.heard) == 2
    claw.set("plugins.entries.voice.config.wakeWithProviders", True)
    gateway.running.host.reload()
    heard = gateway.call("voice.wake", audioBase64=base64.b64encode(tape.read_bytes()).decode())
    assert heard["woken"] and ears.heard[2:] == [("paid", WAKING)]


def test_push_to_talk_on_a_phone_in_chinese(claw, gateway, visit, tape, ears, mouth):
    record(tape, INTERRUPTION)
    ears.known[INTERRUPTION], ears.faults = 0, ["it is down"]
    claw.model.script = [
        "好的。见 `a(b). c` 和 [Dr. Li. OK](https://a.example)！\n```\nx. y\n```\n1. **完**"
    ]
    page = visit(phone=True, locale="zh-CN", permissions=[])
    press(page, "按住说话")
    expect(page.get_by_role("alert")).to_contain_text("麦克风被禁用")

    page.context.grant_permissions(["microphone"])
    press(page, "按住说话")
    page.wait_for_function(
        "() => document.querySelector('.voice-meter')?.style.getPropertyValue('--level') > 0.2"
    )
    press(page, "按住说话")
    expect(page.get_by_role("alert")).to_contain_text("paid: it is down")
    press(page, "重试")
    gateway.until(lambda: len(mouth.read) == 3)
    assert mouth.read == ["好的。", "见 和 Dr. Li. OK！", "完"]
    assert claw.model.requests[0].history[-1].text == INTERRUPTION
    expect(page.locator(".voice-line")).to_have_count(0)


@pytest.mark.opt_in
def test_whisper_hears_the_wake_phrase_and_piper_answers(claw, visit, tape):
    if not shutil.which("piper", path=Path(sys.executable).parent):
        pytest.skip("the extra `voice` is not installed")
    claw.env["XDG_CACHE_HOME"] = str(Path.home() / ".cache")
    claw.env |= {name: value for name, value in os.environ.items() if NETWORK.search(name)}
    claw.cli("speech", "pull", "base")
    claw.cli("piper", "pull")
    claw.set("tools.media.audio.language", "en")
    claw.model.script = ["It is raining in London, so take an umbrella."]
    page = visit(permissions=["microphone"])
    spy_on(page)
    press(page, "Wake phrase")
    press(page, "Start listening")
    expect(page.get_by_text("Listening for “OpenClaw”")).to_be_visible()
    record(tape, f"Open claw, {QUESTION}")
    page.evaluate("say()")
    page.wait_for_function("() => played[0]?.seconds > 1")
    assert re.match(r"what .* London", claw.model.requests[0].history[-1].text, re.I)
