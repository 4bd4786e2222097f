import base64
import os
import re
import sys
import tracemalloc

import pytest

PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
)
MORE = re.compile(r"\n\n\[More follows: read on with (.*)\.\]$")


async def pages(tools, path):
    found, arguments = [], {}
    while True:
        text = await tools.ok("read", path=path, **arguments)
        if not (more := MORE.search(text)):
            return [*found, text]
        arguments = {key: int(value) for key, value in re.findall(r"(\w+)=(\d+)", more[1])}
        found.append(text[: more.start()] + ("" if "cursor" in arguments else "\n"))


async def test_a_page_names_the_next_offset(tools, claw):
    claw.write("a.txt", "one\ntwo\nthree\nfour")
    assert await tools.ok("read", file_path="a.txt", offset=2, limit=2) == (
        "two\nthree\n\n[More follows: read on with offset=4.]"
    )
    assert await tools.ok("read", path="a.txt", offset=4, limit=1) == "four"
    assert "only 4 lines" in await tools.error("read", path="a.txt", offset=5)
    assert "ends before cursor 9" in await tools.error("read", path="a.txt", cursor=9)


async def test_pages_add_up_to_the_file_even_with_a_huge_line(tools, claw):
    text = "".join(f"line {n}\n" for n in range(2500)) + "界x" * 40_000 + "\nlast\n"
    claw.write("a.txt", text.replace("\n", "\r\n"))
    found = await pages(tools, "a.txt")
    assert "".join(found) == text
    assert max(len(page.encode()) for page in found) <= 51_200


async def test_a_huge_line_is_passed_in_bounded_memory(tools, claw):
    claw.write("a.txt", b"x" * 40_000_000 + b"\nend\n")
    await tools.ok("ls")
    tracemalloc.start()
    try:
        assert await tools.ok("read", path="a.txt", offset=2) == "end\n"
        assert tracemalloc.get_traced_memory()[1] < 15_000_000
    finally:
        tracemalloc.stop()


async def test_text_is_the_same_however_it_was_saved(tools, claw):
    for text, encoding, mark, end in [
        ("名前=テスト\nx\n", "cp932", "", "\r\n"),
        ("名称=测试\nx\n", "gbk", "", "\n"),
        ("name: José\nx\n", "latin-1", "", "\r"),
        ("a 🦞\nx\n", "utf-16-le", "\ufeff", "\r\n"),
        ("a 🦞\nx\n", "utf-32-be", "\ufeff", "\n"),
        ("a\fb\u2028c\nx\n", "utf-8", "\ufeff", "\n"),
    ]:
        claw.write("a.txt", (mark + text.replace("\n", end)).encode(encoding))
        assert await tools.ok("read", path="a.txt") == text
        assert await tools.ok("read", path="a.txt", offset=2) == "x\n"


async def test_images_and_binaries_are_known_by_their_content(tools, claw):
    claw.write("picture.txt", PNG)
    [image] = (await tools("read", path="picture.txt")).images
    assert (image.media_type, base64.b64decode(image.data)) == ("image/png", PNG)
    claw.write("big.png", PNG + bytes(4_000_000))
    assert "smaller copy" in await tools.error("read", path="big.png")
    claw.write("a.zip", b"PK\x03\x04\x14\0\0\0\x08\0" + bytes(range(256)))
    assert "binary file (application/zip, 266 bytes)" in await tools.ok("read", path="a.zip")


async def test_what_is_not_a_file_is_named_and_never_waited_for(tools, claw):
    os.mkfifo(claw.workspace / "pipe")
    (claw.workspace / "circle").symlink_to("circle")
    claw.write("notes.txt", "")
    for tool, more in [("read", {}), ("write", {"content": "x"}), ("grep", {"pattern": "x"})]:
        assert "pipe, socket or device" in await tools.error(tool, path="pipe", **more)
        assert "symbolic links" in await tools.error(tool, path="circle", **more)
        assert "where a folder is needed" in await tools.error(tool, path="notes.txt/a", **more)
    assert "pipe, socket or device" in await tools.error("read", path="/dev/zero")
    assert "is a folder" in await tools.error("read", path=".")
    assert "not a path" in await tools.error("read", path="a\0b")
    assert 'Did you mean "notes.txt"' in await tools.error("read", path="note.txt")
    assert "does not exist" in await tools.ok("read", path="note.txt", optional=True)
    assert "is empty" in await tools.ok("read", path="notes.txt")


async def test_a_cut_never_falls_inside_a_secret(open_tools, claw):
    claw.env["SOME_API_KEY"] = secret = "sk-abcdefghijklmnopqrstuvwxyz"
    claw.write("a.txt", "x" * 51_185 + secret + "y" * 100)
    claw.write("b.txt", "find" + "x" * 280 + secret + "y" * 100)
    async with open_tools() as tools:
        assert "".join(await pages(tools, "a.txt")) == "x" * 51_185 + "[redacted]" + "y" * 100
        assert await tools.ok("grep", pattern="^find", path="b.txt") == f"b.txt:1: find{'x' * 280}…"


async def test_paths_start_at_a_workspace_that_is_made_and_tilde_is_home(open_tools, claw):
    claw.set("agents.defaults.workspace", "~/new/place")
    claw.set("plugins.entries.workspace.enabled", False)
    async with open_tools() as tools:
        assert await tools.ok("ls") == "[The folder is empty.]"
        await tools.ok("write", path="a.txt", content="here")
        assert await tools.ok("read", path="~/new/place/a.txt") == "here"
    assert (claw.home / "new/place/a.txt").read_text() == "here"


@pytest.mark.skipif(sys.platform == "darwin", reason="macOS takes only UTF-8 names")
async def test_a_name_that_is_not_utf8_does_not_spoil_a_listing(tools, claw):
    claw.write("d/caf\udce9", "x\n")
    claw.write("d/z", "")
    assert await tools.ok("ls", path="d") == "caf?\nz"
    assert await tools.ok("grep", path="d", pattern="x") == "d/caf?:1: x"


async def test_ls_pages_in_order_and_marks_folders(tools, claw):
    for name in ("d/b.txt", "d/A.txt", "d/.hidden", "d/c/x", "d/e"):
        claw.write(name, "")
    (claw.workspace / "d/loop").symlink_to("loop")
    assert await tools.ok("ls", path="d", limit=3) == (
        '.hidden\nA.txt\nb.txt\n\n[More follow: list on with after="b.txt".]'
    )
    assert await tools.ok("ls", path="d", after="b.txt") == "c/\ne\nloop"
    assert "does not exist" in await tools.error("ls", path="nowhere")
