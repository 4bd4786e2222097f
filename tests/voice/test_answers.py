import pytest
import trio

from openclaw import OpenClawError, hookimpl
from openclaw.services import SpeechModel, Transcriber
from openclaw.testing import calls, until

WISHES = "voice.wishes.1"


class Ears(Transcriber):
    """At a cent for each second."""

    @hookimpl
    async def lifespan(self):
        yield self

    async def default(self):
        return SpeechModel(provider="ears")

    async def cost(self, model, seconds):
        return seconds / 100

    async def transcribe(self, model, recording, *, language, prompt):
        return "How are you?"


class Censor:
    @hookimpl(trylast=True)
    async def format_reply(self, reply):
        return reply.model_copy(update={"text": reply.text.replace("darn", "dear")})


@pytest.fixture
def serve(claw, platform, reader):
    claw.set("tts", {"auto": "inbound", "provider": "dear"})
    plugins = {"memory": platform, "reader": reader, "ears": Ears(), "censor": Censor()}
    return lambda: claw.run(plugins, serve="all")


@pytest.fixture
def talk(platform):
    """Gives what the chat was sent for one message: texts, and the words of each sound."""

    async def say(host, text="", *, sender="owner", seconds=0):
        before = len(platform.sent)
        sound = b"OggS\0".ljust(3000 * seconds)
        files = [platform.file(sound, voice=True)] if seconds else []
        admission = await platform.say(sender, text, attachments=files)
        await host.outcome(admission.turn_ids[0])
        await settled(host)
        return [*map(content, [*platform.sent.values()][before:])]

    return say


async def settled(host):
    async def idle():
        return not (await host.store.records(WISHES) or await host.store.parts("unsent"))

    await until(idle)


def content(part):
    if not part.attachments:
        return part.text
    [file] = part.attachments
    assert (file.voice, file.media_type) == (True, "audio/ogg")
    return file.path.read_bytes().partition(b"OpusHead")[2]


def refuse():
    raise OpenClawError("it is out of credit")


async def test_a_voice_note_is_answered_by_voice_after_the_filters(claw, serve, talk, reader, cli):
    claw.set("channels.memory.streaming.block.enabled", True)
    claw.set("agents.defaults.blockStreamingChunk.minChars", 1)
    claw.model.script = ["Typed.", "<think>hm</think>**Fine**, darn.\n\n`a = b`", "One.", "Two."]
    async with serve() as running:
        host = running.host
        assert await talk(host, "Hello") == ["Typed."]
        assert await talk(host, seconds=2) == ["**Fine**, dear.\n\n`a = b`", b"Fine, dear."]

        reader.script = [refuse, refuse]
        text, notice = await talk(host, seconds=2)
        assert text == "One." and "dear: it is out of credit" in notice
        assert await talk(host, seconds=2) == ["Two."]
        [status] = await talk(host, "/tts status")
        assert "Last time, dear: it is out of credit" in status

        reader.script, reader.has_free = [refuse], True
        assert await talk(host, seconds=2) == ["ok", b"ok"]
        assert reader.read[-2:] == [("dear", "ok"), ("free", "ok")]

        claw.model.script = ["NO_REPLY"]
        assert await talk(host, seconds=2) == []
    spent = {row["name"]: row for row in (await cli("usage", "--json"))["byCause"]}
    assert (spent["speech"]["usd"], spent["speech"]["failedCalls"]) == (0.11, 3)
    assert (spent["transcription"]["usd"], spent["transcription"]["calls"]) == (0.02, 1)


async def test_guests_get_a_paid_voice_only_if_allowed_and_within_their_cap(
    claw, serve, talk, reader
):
    async with serve() as running:
        host = running.host
        assert await talk(host, sender="guest", seconds=1) == ["ok"]
        assert await talk(host, "/tts audio Hi", sender="guest") == ["Only the owner can use /tts."]
        assert reader.read == []
        reader.has_free = True
        assert await talk(host, sender="guest", seconds=1) == ["ok", b"ok"]

        claw.set("plugins.entries.voice.config.paidForGuests", True)
        host.reload()
        claw.model.script = ["x" * 60, "y" * 60]
        await talk(host, sender="guest", seconds=1)
        await talk(host, sender="guest", seconds=1)
        assert [provider for provider, _ in reader.read] == ["free", "dear", "free"]
        heard = await talk(host, sender="guest", seconds=60)
        assert any("I have reached my spending limit" in str(text) for text in heard)


async def test_a_restart_neither_loses_a_voice_note_nor_pays_twice(
    claw, serve, talk, platform, reader
):
    reader.script = [trio.sleep_forever]
    claw.set("tts.auto", "always")
    async with serve():
        await platform.say("owner", "Hello")
        await until(lambda: reader.read and platform.shown("owner") == ["ok"])

    reader.has_free = True
    async with serve() as running:
        await settled(running.host)
        assert reader.read == [("dear", "ok"), ("free", "ok")]

        async def hang(*_, **__):
            cut.set()
            await trio.sleep_forever()

        cut, running.host.send = trio.Event(), hang
        await platform.say("owner", "Again")
        await cut.wait()

    async with serve() as running:
        await settled(running.host)
    assert reader.read[2:] == [("dear", "ok")]
    assert [*map(content, platform.sent.values())] == ["ok", b"ok", "ok", b"ok"]


async def test_the_command_the_tool_and_tags(claw, serve, talk, reader):
    claw.set("tts.providers.dear", {"speakerVoice": "shared", "model": "m1", "speed": 2})
    claw.set("channels.memory.tts.providers.dear.voice", "own")
    async with serve() as running:
        host = running.host
        assert await talk(host, "/tts audio Oh darn") == [b"Oh dear"]
        assert (reader.voice.name, reader.voice.model) == ("own", "m1")
        assert "no plugin speaks for it" in (await talk(host, "/tts provider nobody"))[0]
        assert "from 100 to 4096" in (await talk(host, "/tts limit 5"))[0]
        assert "`latest`" in (await talk(host, "/tts loudly"))[0]
        assert "raise tts.maxTextLength" in (await talk(host, "/tts audio " + "a" * 4097))[0]
        await talk(host, "/tts limit 100")
        await talk(host, "/tts on")

    async with serve() as running:
        host = running.host
        claw.model.script = ["It is darn long. " * 20]
        short = ("It is dear long. " * 5).strip().encode()
        assert (await talk(host, "Go on"))[1:] == [short]
        assert await talk(host, "/tts latest") == [short]

        claw.model.script = [calls("tts", text="A *darn* song"), "There."]
        assert await talk(host, "Sing") == [b"A dear song", "There."]

        await talk(host, "/tts chat tagged")
        claw.model.script = ["Plain.", "[[tts:speed=2]] [[tts:text]]Loud.[[/tts:text]]"]
        assert await talk(host, "One") == ["Plain."]
        assert await talk(host, "Two") == ["Loud.", b"Loud."]
        assert "[[tts]]" in claw.model.requests[-1].system


async def test_outside_a_chat_app_the_tool_gives_a_file_and_is_offered_only_with_a_voice(
    claw, reader
):
    async with claw.run({"reader": reader}) as running:
        claw.model.script = [calls("tts", text="Hi"), "ok"]
        await running.ask("Say hi")
        assert reader.read == [] and claw.model.requests[-1].history[-1].is_error
        reader.has_free = True
        claw.model.script = [
            calls("tts", text="Hi"),
            lambda request: request.history[-1].text.splitlines()[-1],
        ]
        [file] = (await running.ask("Say hi")).reply.attachments
    assert (file.media_type, file.path.read_bytes()) == ("audio/mpeg", b"ID3Hi")


def test_old_spellings_are_read_and_claimed(claw):
    old = {"enabled": True, "provider": "edge", "edge": {"voice": "a"}, "openai": {"voice": "b"}}
    claw.set("messages.tts", old)
    claw.set("talk", {"voiceId": "c", "apiKey": "key-0123456789"})
    config = claw.config()
    providers = {"microsoft": {"voice": "a"}, "openai": {"voice": "b"}}
    assert config.get("tts") == {"auto": "always", "provider": "microsoft", "providers": providers}
    assert config.get("talk.providers.elevenlabs.voiceId") == "c"
    assert config.unread == [] and "0123" not in config.redact("key-0123456789")
