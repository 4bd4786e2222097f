import re

import pytest

from openclaw.services import Dialect

FAMILY, FLAG = "👨‍👩‍👧‍👦", "🇩🇪"


def texts(parts):
    return [part.text for part in parts]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("aaaa aaaa\n\nbb\nbb. bb bbbbbb", ["aaaa aaaa", "bb\nbb. bb bbbbbb"]),
        ("aaaa aaaa\nbb. bb bbbbbbbb", ["aaaa aaaa", "bb. bb bbbbbbbb"]),
        ("aaaa aaaa. bb bb bbbbbbbb", ["aaaa aaaa.", "bb bb bbbbbbbb"]),
        ("aaaa aaaa aaaa bbbbbbbb", ["aaaa aaaa aaaa", "bbbbbbbb"]),
        ("a" * 25, ["a" * 20, "a" * 5]),
        ("中" * 12 + "。" + "文" * 12, ["中" * 12 + "。", "文" * 12]),
        ("A. " + "bbbb " * 5, ["A. bbbb bbbb bbbb", "bbbb bbbb"]),
        ("At https://x.org/abcdef", ["At", "https://x.org/abcdef"]),
        ("A:\n\nbbbb bbbb bbbb bbbb", ["A:", "bbbb bbbb bbbb bbbb"]),
        ("aaaa aaaa\n\n# T\n\nbbbb bbbb", ["aaaa aaaa", "T\n\nbbbb bbbb"]),
        ("9. aaaa\n10. bbbb\n    bbbb", ["9. aaaa", "10. bbbb\n    bbbb"]),
        ("```\na\n  bbbb bbbb bbbb bbb\n```", ["a", "  bbbb bbbb bbbb bbb"]),
    ],
)
def test_the_best_boundary_is_chosen(render, text, expected):
    assert texts(render(text, limit=20)) == expected


@pytest.mark.parametrize(("unit", "count"), [("characters", 12), ("utf16", 6), ("bytes", 3)])
def test_length_is_in_the_platforms_unit(render, unit, count):
    assert render("😀" * 30, limit=12, unit=unit)[0].text == "😀" * count


def test_markup_counts_only_where_the_platform_says_so(render):
    text = "**" + "<" * 20 + "a**"
    assert len(render(text, "telegram-html", limit=21)) == 1
    assert len(render(text, "telegram-html", limit=21, counts_markup=True)) > 4


@pytest.mark.parametrize("grapheme", [FAMILY, FLAG, "e\u0301\u0323", "👍🏽", "1️⃣", "각", "कि"])
def test_a_grapheme_is_never_cut(render, grapheme):
    parts = render(grapheme * 40, limit=31, unit="bytes")
    assert {part.text.replace(grapheme, "") for part in parts} == {""}
    assert "".join(texts(parts)) == grapheme * 40


def test_a_grapheme_longer_than_a_message_is_cut(render):
    assert "".join(texts(render(text := "e" + "\u0301" * 50, limit=20))) == text


def test_bold_with_emoji_and_brackets_goes_on_across_a_telegram_split(render, shown):
    words = " ".join(f"😀<{number}>" for number in range(800))
    parts = render(f"**{words} end**", "telegram-html")
    assert len(parts) == 2 and all(re.fullmatch("<b>[^<]+</b>", part.text) for part in parts)
    assert " ".join(map(shown, parts)) == f"{words} end"


def test_a_long_code_block_reopens_its_fence_and_keeps_its_indentation(render):
    code = "\n".join(f"    line({n})" if n % 50 else "``` not the end" for n in range(450))
    parts = render(f"```python\n{code}\n```", "markdown", limit=2000)
    pieces = [re.fullmatch(r"(`{3,})python\n(.*)\n\1", part.text, re.S)[2] for part in parts]
    assert len(code) > 6000 and len(parts) == 4 and "\n".join(pieces) == code


def test_a_split_table_repeats_its_header(render):
    header, rows = "| a | b |\n| --- | --- |\n", [f"| {n} | x |" for n in range(30)]
    parts = render(header + "\n".join(rows), "markdown", limit=100)
    assert len(parts) > 1 and all(part.text.startswith(header) for part in parts)
    assert [row for part in parts for row in part.text.split("\n")[2:]] == rows


def test_a_split_list_keeps_its_numbers_and_never_turns_into_code(render):
    items = "\n".join(f"{n}. item\n    - inner\n      - deep" for n in range(10, 30))
    parts = render(items, "markdown", limit=30)
    assert re.findall(r"\d+", " ".join(texts(parts))) == [str(n) for n in range(10, 30)]
    assert not any(part.text.startswith(" ") for part in parts)


def test_telegram_gets_at_most_a_hundred_entities(render):
    parts = render("**a** `b` " * 120, "telegram-html")
    assert [part.text.count("</") for part in parts] == [100, 100, 40]


def test_an_address_longer_than_a_message_is_written_out(render):
    address = "https://x.org/" + "a" * 200
    parts = render(f"[label]({address})", "telegram-html", limit=60)
    assert "".join(texts(parts)).replace(" ", "") == f"label({address})"


@pytest.mark.parametrize("markup", ["plain", "markdown", "telegram-html"])
@pytest.mark.parametrize(
    "text",
    [
        "> " * 1500 + "deep",
        "- " * 1500 + "deep",
        "*a **b " * 300 + "deep" + " c** d*" * 300,
        "[" * 300 + "deep" + "](a)" * 300,
        "".join("  " * level + "- a\n" for level in range(60)) + "  " * 60 + "- deep",
    ],
    ids=["quotes", "bullets", "emphasis", "links", "outline"],
)
def test_very_deep_nesting_loses_nothing(render, shown, markup, text):
    seen = "".join(map(shown, render(f"{text}\n\nafter", markup)))
    assert "deep" in seen and seen.endswith("after")


def test_newline_mode_sends_each_paragraph_alone(render):
    parts = render("a\nb\n\n# T\nc\n\n- d\n- e\n\n```\nf\n\ng\n```", account="newline")
    assert texts(parts) == ["a\nb", "T\n\nc", "• d\n• e", "f\n\ng"]


async def test_the_work_grows_in_step_with_the_reply(renderer_with):
    class Counting(Dialect):
        name, written = "counting", 0

        def escape(self, text, within):
            self.written += len(text)
            return text

    async with renderer_with(dialect := Counting(), markup="counting", limit=200) as render:
        await render("Some **bold** words. " * 100)
        short, dialect.written = dialect.written, 0
        await render("Some **bold** words. " * 800)
    assert short < dialect.written < 10 * short
