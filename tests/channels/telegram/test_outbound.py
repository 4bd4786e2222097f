import pytest
import trio
import trio.testing

from openclaw import Attachment, Button, DeliveryError, OpenClawError, Part
from openclaw.testing import Response, until

from .stand_in import Upload

HTML = {"markup": "telegram-html"}
PNG = b"\x89PNG\r\n" + bytes(range(256)) + b"\r\n\r"


@pytest.fixture
async def bot(run_bot):
    async with run_bot(serve=["telegram"]) as bot:
        yield bot


@pytest.fixture
def file(claw):
    return lambda name, data=PNG, /, **fields: Attachment(path=claw.write(name, data), **fields)


def methods(telegram):
    return [call.method for call in telegram.calls]


async def failure(sending):
    with pytest.raises(DeliveryError) as raised:
        await sending
    return raised.value


async def test_only_html_is_parsed(telegram, bot):
    receipt = await bot.send("<b>a &lt; b</b>", silent=True, **HTML)
    await bot.send("<b>a < b", markup="plain")
    await bot.send("*a* < b", markup="markdown")
    assert telegram.shown(1) == ["a < b", "<b>a < b", "*a* < b"]
    assert receipt.message_id == str(telegram.sent[0].id)
    assert [a.get("disable_notification") for a in telegram.asked("sendMessage")] == [
        True,
        None,
        None,
    ]


async def test_a_reply_outlives_its_target(telegram, bot):
    target = telegram.message(1, "question")["message_id"]
    for reply_to in (str(target), "99999", "button:5"):
        await bot.send("answer", reply_to=reply_to)
    assert [sent.reply_to for sent in telegram.sent] == [target, None, None]


async def test_topics(telegram, bot):
    telegram.deleted_topics.add(6)
    for topic in (5, 1, 6):
        await bot.send("hello", to=f"-1001:topic:{topic}")
    async with bot.adapter() as adapter:
        await adapter.typing(adapter.address("-1001:topic:1"))
    assert [sent.topic for sent in telegram.sent] == [5, None, None]
    assert [a.get("message_thread_id") for a in telegram.asked("sendMessage")] == [5, None, 6, None]
    assert telegram.asked("sendChatAction")[0]["message_thread_id"] == 1


async def test_a_group_that_migrated_is_followed(telegram, bot, file):
    telegram.migrated[-5] = -1005
    await bot.send("words", to="-5")
    await bot.send("a picture", to="-5", attachments=[file("a.png")])
    assert telegram.shown(-1005) == ["words", "a picture"]
    assert telegram.sent[1].file.data == PNG


async def test_refusals_have_the_right_kind(telegram, bot):
    for status, description, kind in [
        (500, "Internal Server Error", "retry"),
        (401, "Unauthorized", "retry"),
        (404, "Not Found", "retry"),
        (403, "Forbidden: bot was blocked by the user", "rejected"),
        (400, "chat not found", "rejected"),
        (400, "TOPIC_CLOSED", "rejected"),
        (400, "ENTITIES_TOO_LONG", "markup"),
    ]:
        telegram.refuse("sendMessage", status, description)
        assert (await failure(bot.send("hello"))).kind == kind, description
    for text in ("<b>open", "a<br>b", "<b></b>", "😀" * 2049):
        assert (await failure(bot.send(text, **HTML))).kind == "markup", text[:10]
    telegram.refuse("sendMessage", 429, "Too Many Requests: retry after 90", retry_after=90)
    error = await failure(bot.send("hello"))
    assert (error.kind, error.retry_after, telegram.sent) == ("retry", 90, [])


async def test_answers_that_are_not_telegrams(telegram, bot):
    for status, kind in {
        502: "retry",
        403: "retry",
        302: "retry",
        413: "rejected",
        200: "unknown",
    }.items():
        telegram.answer("sendMessage", Response(b"<html>", status))
        assert (await failure(bot.send("hello"))).kind == kind, status


async def test_silence_after_the_request_left_is_unknown(claw, telegram, run_bot, mock_clock):
    async def let_the_time_run_out():
        await until(lambda: telegram.sent)
        await trio.testing.wait_all_tasks_blocked()
        mock_clock.jump(20)

    mock_clock.rate = 1
    claw.set("channels.telegram.timeoutSeconds", 20)
    telegram.hang("sendMessage", after_acting=True)
    async with run_bot(serve=["telegram"]) as bot, trio.open_nursery() as nursery:
        nursery.start_soon(let_the_time_run_out)
        assert (await failure(bot.send("hello"))).kind == "unknown"


async def test_each_file_goes_as_its_kind(telegram, bot, file):
    files = {
        "photo": file("a.png"),
        "animation": file("a.gif"),
        "video": file("clip", media_type="video/mp4"),
        "audio": file("a.mp3"),
        "voice": file("a.ogg", voice=True),
        "document": file("a.svg", name="größe.svg"),
    }
    for attachment in files.values():
        await bot.send(
            "<i>12</i>", attachments=[attachment], buttons=[Button(label="A", text="a")], **HTML
        )
    assert [sent.kind for sent in telegram.sent] == list(files)
    assert all((s.text, s.buttons, s.file.data) == ("12", {"A": "a"}, PNG) for s in telegram.sent)
    assert telegram.sent[-1].file.name == "größe.svg"
    assert len(telegram.calls) == len(files)


async def test_refused_media_goes_as_a_document(telegram, bot, file):
    await bot.send("broken", attachments=[file("a.png", b"no picture")])
    telegram.refuse("sendVoice", 400, "VOICE_MESSAGES_FORBIDDEN")
    await bot.send("spoken", attachments=[file("a.ogg", voice=True)])
    await bot.send("album", attachments=[file("b.png"), file("c.png", b"no picture")])
    assert [sent.kind for sent in telegram.sent] == ["document"] * 4
    assert telegram.shown(1) == ["broken", "spoken", "album", ""]
    assert telegram.sent[0].file == Upload("a.png", b"no picture")


async def test_other_refusals_upload_nothing_twice(telegram, bot, file):
    photo = [file("a.png")]
    assert (await failure(bot.send("x" * 1025, attachments=photo))).kind == "markup"
    assert "Check the id" in str(await failure(bot.send(to="@nobody", attachments=photo)))
    assert methods(telegram) == ["sendPhoto"] * 2


async def test_a_url_that_telegram_cannot_fetch_goes_as_a_link(telegram, bot):
    picture = [Attachment(url=(url := "https://files.example/a.jpg?w=1&copy=2"))]
    await bot.send("one", attachments=picture, **HTML)
    for method in ("sendPhoto", "sendDocument"):
        telegram.refuse(method, 400, "failed to get HTTP URL content")
    await bot.send("two", attachments=picture, **HTML)
    assert [(s.kind, s.file, s.text) for s in telegram.sent] == [
        ("photo", url, "one"), ("text", None, f"two\n{url}"),
    ]  # fmt: skip


async def test_files_that_cannot_go_are_named(claw, telegram, bot, file):
    huge = file("huge.bin")
    with huge.path.open("wb") as sparse:
        sparse.truncate(51 * 2**20)
    for attachment, words in [
        (Attachment(path=claw.workspace / "gone.png"), "gone.png: No such file"),
        (Attachment(path=claw.workspace), "Is a directory"),
        (Attachment(name="bare"), "neither a path nor a URL"),
        (huge, "50 MB"),
    ]:
        error = await failure(bot.send(attachments=[attachment]))
        assert error.kind == "rejected" and words in str(error)
    assert telegram.calls == []


async def test_an_album_is_one_call(telegram, bot, file):
    album = [file("a.png"), Attachment(url="https://files.example/b.jpg"), file("c.mp4", b"film")]
    receipt = await bot.send("<b>Trip</b>", to="-1001:topic:5", attachments=album, **HTML)
    assert methods(telegram) == ["sendMediaGroup"]
    assert [(s.kind, s.text, s.topic) for s in telegram.sent] == [
        ("photo", "Trip", 5), ("photo", "", 5), ("video", "", 5),
    ]  # fmt: skip
    assert telegram.sent[2].file == Upload("c.mp4", b"film")
    assert receipt.message_id == str(telegram.sent[0].id)


async def test_buttons_follow_an_album(telegram, bot, file):
    buttons = [Button(label=label, text=label) for label in ("1", "2", "Neither of these, thanks")]
    await bot.send("Which?", attachments=[file("a.png"), file("b.png")], buttons=buttons)
    assert telegram.shown(1) == ["", "", "Which?"]
    rows = telegram.asked("sendMessage")[0]["reply_markup"]["inline_keyboard"]
    assert [len(row) for row in rows] == [2, 1]


async def test_a_second_attempt_at_mixed_files_repeats_none(telegram, run_bot, file):
    mixed = [file("a.png"), file("b.png"), file("c.ogg", voice=True), file("d.pdf")]
    telegram.refuse("sendDocument", 502, "Bad Gateway")
    async with run_bot(serve=["telegram"]) as bot:
        assert (await failure(bot.send("All", id="p", attachments=mixed))).kind == "retry"
    async with run_bot(serve=["telegram"]) as bot:
        await bot.send("All", id="p", attachments=mixed)
        assert await bot.host.store.get("channels.telegram.default", "sent.p") is None
    assert [sent.file.name for sent in telegram.sent] == ["a.png", "b.png", "c.ogg", "d.pdf"]
    assert telegram.shown(1) == ["All", "", "", ""]


async def test_editing_reacting_and_deleting(telegram, bot):
    number = (await bot.send("draft")).message_id
    async with bot.adapter() as adapter:
        chat = adapter.address("1")
        for _ in range(2):
            await adapter.edit(number, Part(chat=chat, text="<b>final</b>", **HTML))
        assert telegram.shown(1) == ["final"]
        await adapter.react(chat, number, "❤️")
        assert telegram.reactions == {(1, int(number)): ["❤"]}
        await adapter.react(chat, number, "")
        await adapter.react(chat, "button:5", "👍")
        assert telegram.reactions == {(1, int(number)): []}
        for _ in range(2):
            await adapter.delete(chat, number)
        assert telegram.sent == []
        assert (await failure(adapter.edit(number, Part(chat=chat, text="x")))).kind == "rejected"
        with pytest.raises(OpenClawError, match="names no Telegram message"):
            await adapter.delete(chat, "last")


async def test_downloads(telegram, bot):
    chat = bot.channels.address("telegram", "1")
    fetched = await bot.channels.fetch(chat, Attachment(ref=telegram.file(PNG)["file_id"]))
    assert fetched.path.read_bytes() == PNG
    with pytest.raises(OpenClawError, match="file is too big"):
        await bot.channels.fetch(chat, Attachment(ref=telegram.file(bytes(21 * 2**20))["file_id"]))


async def test_addresses(bot):
    for target, expected in {
        "123": ("123", "direct", None),
        "TG:123": ("123", "direct", None),
        "telegram:group:-1001": ("-1001", "group", None),
        "@news": ("@news", "group", None),
        "telegram:-1001:topic:7": ("-1001", "group", "7"),
        "-1001:7": ("-1001", "group", "7"),
    }.items():
        chat = bot.channels.address("telegram", target)
        assert (chat.id, chat.kind, chat.thread) == expected
    for target in ("news", "+15550100", "-1001:topic:x", "discord:1"):
        with pytest.raises(OpenClawError, match="names no Telegram chat"):
            bot.channels.address("telegram", target)
