"""Real speech, made by espeak-ng and heard by the smallest Whisper model (a 150 MB download)."""

import io
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import psutil
import pytest
import trio

from openclaw import OpenClawError
from openclaw.services import SpeechModel, Transcriber
from openclaw.testing import Installation, calls, until

from ..channels.telegram.stand_in import TelegramServer

av = pytest.importorskip("av", reason="the extra `speech` is not installed")
np = pytest.importorskip("numpy", reason="the extra `speech` is not installed")
pytestmark = pytest.mark.skipif(not shutil.which("espeak-ng"), reason="espeak-ng is not installed")

NETWORK = re.compile(r"^(HF_|SSL_CERT_|XDG_CACHE_HOME)|_CA_BUNDLE$|_PROXY$", re.I)
SPOKEN = "We have decided to open the new office on Monday."
OWNER, GROUP, RATE = 7, -100, 22050
TINY = SpeechModel(provider="whisper", id="tiny")


def spoken(words):
    command = ["espeak-ng", "-v", "en-us", "-s", "140", "--stdout", words]
    return np.frombuffer(subprocess.check_output(command)[44:], "<i2")


def encoded(samples, container, codec, rate=RATE, video=False):
    with av.open(data := io.BytesIO(), "w", container) as file:
        tracks = [file.add_stream("mpeg4", 1, width=16, height=16)] if video else []
        frames = [av.VideoFrame(16, 16, "yuv420p")] if video else []
        if codec:
            tracks.append(file.add_stream(codec, rate, layout="mono"))
            frames.append(av.AudioFrame.from_ndarray(samples[None], "s16", "mono"))
            frames[-1].sample_rate = RATE
        for track, frame in zip(tracks, frames, strict=True):
            file.mux([*track.encode(frame), *track.encode(None)])
    return data.getvalue()


def workers():
    children = psutil.Process().children()
    alive = [child for child in children if child.status() != psutil.STATUS_ZOMBIE]
    return [child for child in alive if "openclaw_whisper" in " ".join(child.cmdline())]


@pytest.fixture(scope="module")
def pulled(tmp_path_factory):
    """The download is kept in the developer's own cache."""
    pytest.importorskip("faster_whisper", reason="the extra `speech` is not installed")
    claw = Installation(tmp_path_factory.mktemp("speech"))
    claw.env["XDG_CACHE_HOME"] = str(Path.home() / ".cache")
    claw.env |= {name: value for name, value in os.environ.items() if NETWORK.search(name)}
    return Path(json.loads(claw.cli("speech", "pull", "tiny", "--json").stdout)["path"])


@pytest.fixture
def tiny(claw, pulled):
    shutil.copytree(pulled, claw.config().data_dir("speech") / "tiny", copy_function=os.link)
    claw.set("tools.media.audio.language", "en-US")


@pytest.mark.slow
async def test_a_spoken_meeting_becomes_minutes_in_a_group(claw, tiny):
    def read_the_skill(request):
        path = re.search(r"[^\s(<>]*meeting-minutes/SKILL\.md", request.system)[0]
        return calls("read", path=path)

    def minutes(request):
        message = next(entry for entry in request.history if entry.sender)
        return f"Decisions: {message.content[-1].text}"

    claw.model.script = [
        read_the_skill,
        lambda request: calls("write", path="minutes/office.md", content=minutes(request)),
        lambda request: calls(
            "message", action="send", target=str(GROUP), message=minutes(request)
        ),
        "The minutes are sent.",
    ]
    with TelegramServer() as telegram:
        claw.set("channels.telegram", dict(telegram.settings) | {"allowFrom": [OWNER]})
        claw.set("channels.telegram.groups", {str(GROUP): {}})
        voice = telegram.file(encoded(spoken(SPOKEN), "ogg", "libopus", 48000), duration=4)
        telegram.say(OWNER, "Write the minutes and send them to the group", voice=voice)
        async with claw.run(serve="all"):
            await until(lambda: "The minutes are sent." in telegram.shown(OWNER), 200)
    assert "# Meeting minutes" in claw.model.results[0]
    written = (claw.workspace / "minutes/office.md").read_text()
    assert "new office on monday" in written.lower()
    assert telegram.shown(GROUP) == [written] and not workers()


@pytest.mark.opt_in
async def test_the_usual_formats_are_heard_and_bad_ones_named(claw, tiny, file, send):
    samples = spoken(SPOKEN)
    entry, notices = await send(
        file("mp3", encoded(samples, "mp3", "mp3")),
        file("m4a", encoded(samples, "ipod", "aac")),
        file("video", encoded(samples, "mp4", "aac", video=True)),
        file("silence", encoded(samples * 0, "wav", "pcm_s16le")),
        file("mute", encoded(samples, "mp4", None, video=True)),
        file("broken", b"OggS\0" + bytes(200)),
    )
    assert entry.text.lower().count("office on monday") == 3
    causes = ("I heard no speech in it", "it has no sound", "its sound is damaged")
    assert all(cause in notice for cause, notice in zip(causes, notices, strict=True))


@pytest.mark.opt_in
async def test_a_long_recording_goes_on_where_it_was_interrupted(claw, tiny):
    claw.set("plugins.entries.whisper.config.idleMinutes", 0.001)
    parts = [spoken("Good morning."), np.zeros(125 * RATE, "<i2"), spoken(SPOKEN)]
    recording = claw.write("long.wav", encoded(np.concatenate(parts), "wav", "pcm_s16le"))
    unfinished = claw.config().data_dir("speech", "unfinished")

    async def hear(host, model=TINY):
        whisper = next(t for t in host.services(Transcriber) if type(t).__name__ == "Whisper")
        return await whisper.transcribe(model, recording, language="en", prompt=None)

    async with claw.run() as running, trio.open_nursery() as nursery:
        nursery.start_soon(hear, running.host)
        [progress] = await until(lambda: [*unfinished.glob("*.json")], 200)
        nursery.cancel_scope.cancel()
    assert not workers()
    progress.write_text('["Heard before"]')
    async with claw.run() as running:
        first, second = (await hear(running.host)).splitlines()
        await until(lambda: not workers())
        with pytest.raises(OpenClawError, match="Run: openclaw speech pull base"):
            await hear(running.host, SpeechModel(provider="whisper", id="base"))
    assert first == "Heard before" and "office on monday" in second.lower()
    assert not progress.exists()


@pytest.mark.opt_in
def test_a_ready_made_model_is_taken_as_it_is_and_can_be_removed(claw, pulled):
    repository = claw.home / ".cache/huggingface/hub/models--Systran--faster-whisper-base"
    shutil.copytree(pulled, repository / "snapshots" / ("0" * 40), copy_function=os.link)
    (repository / "refs").mkdir()
    (repository / "refs/main").write_text("0" * 40)
    claw.env["HF_HUB_OFFLINE"] = "1"
    facts = json.loads(claw.cli("speech", "pull", "base", "--json").stdout)
    assert facts["downloadedFrom"] == "Systran/faster-whisper-base"
    assert re.search(r"base +\d+ +default", claw.cli("speech", "list").stdout)
    claw.cli("speech", "remove", "base")
    assert not Path(facts["path"]).exists()
