from pathlib import Path

import pytest

from openclaw import Attachment, Button, Chat, Reply
from openclaw.testing import until

from ..channels.telegram.stand_in import TelegramServer

FILES = tuple(Attachment(name=f"{n}.png", path=Path(f"/{n}.png")) for n in range(3))
BUTTONS = (Button(label="Yes", text="/approve 1"),)


def test_the_first_part_quotes_the_last_has_the_buttons_and_all_have_the_flags(render):
    reply = Reply(text="aaa bbb ccc", reply_to="7", buttons=BUTTONS, silent=True, is_error=True)
    parts = render(reply, limit=4, buttons=True)
    assert [(p.reply_to, p.buttons) for p in parts] == [("7", ()), (None, ()), (None, BUTTONS)]
    assert all(part.silent and part.is_error for part in parts)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("**short**", [("<b>short</b>", FILES[:2]), ("", FILES[2:])]),
        ("rather long", [("rather long", ()), ("", FILES[:2]), ("", FILES[2:])]),
        ("", [("", FILES[:2]), ("", FILES[2:])]),
    ],
)
def test_text_is_a_caption_only_if_all_of_it_fits(render, text, expected):
    reply = Reply(text=text, attachments=FILES)
    parts = render(reply, "telegram-html", attachments=2, caption_limit=5)
    assert [(part.text, part.attachments) for part in parts] == expected


def test_a_voice_note_goes_alone(render):
    voice = Attachment(name="a.ogg", voice=True)
    parts = render(Reply(attachments=(voice, voice, *FILES)), attachments=10)
    assert [part.attachments for part in parts] == [(voice,), (voice,), FILES]


def test_files_and_buttons_become_text_where_the_platform_has_none(render):
    files = (Attachment(name="__a__.pdf"), Attachment(url="https://x.org/b.png"))
    [part] = render(Reply(text="```\nopen", attachments=files, buttons=BUTTONS), "telegram-html")
    assert (part.attachments, part.buttons) == ((), ())
    assert part.text == (
        "<pre>open</pre>\n\nNot sent, as this chat takes no files: __a__.pdf\n"
        "https://x.org/b.png\nYes: /approve 1"
    )


@pytest.mark.parametrize("with_channels", [True, False])
async def test_a_chat_that_no_adapter_serves_gets_the_markdown_whole(claw, platform, with_channels):
    claw.set("plugins.entries.channels.enabled", False)
    claw.model.script = [text := "__a__ <b>\n" * 999 + "end"]
    async with claw.run({"platform": platform()} if with_channels else {}) as chat:
        await chat.ask("hi")
        [part] = await until(lambda: chat.delivered)
    assert (part.text, part.markup) == (text, "markdown")


async def test_markup_that_telegram_rejects_is_sent_again_as_plain_text(claw):
    with TelegramServer() as server:
        claw.set("channels.telegram", dict(server.settings))
        server.refuse("sendMessage", 400, "Bad Request: can't parse entities")
        async with claw.run(serve=["telegram"]) as running:
            chat = Chat(channel="telegram", id="1")
            await running.host.send(chat, Reply(text="**a** < [b](https://x.org)"))
            await until(lambda: server.shown(1))
    assert [(call["text"], call.get("parse_mode")) for call in server.asked("sendMessage")] == [
        ('<b>a</b> &lt; <a href="https://x.org">b</a>', "HTML"),
        ("a < b (https://x.org)", None),
    ]
