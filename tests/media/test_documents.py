import datetime
import io
import re
import zipfile

import pytest
from PIL import Image as Pillow

from openclaw import Image, Sender, hookimpl
from openclaw.services import Trust
from openclaw.testing import calls, until
from openclaw.testing.channel import MemoryChannel

CHINESE = "会议纪要：下周三发布新版本，预算已经批准，请各位同事按时完成测试工作。"


def saved(document):
    document.save(data := io.BytesIO())
    return data.getvalue()


def zipped(members):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


def pdf(*pages, password=None):
    """A page is its text, or None for a scan."""
    from pypdf import PdfWriter
    from pypdf.generic import DictionaryObject, NameObject, StreamObject

    def table(**items):
        return DictionaryObject({NameObject(f"/{key}"): item for key, item in items.items()})

    writer = PdfWriter()
    for text in pages:
        if text is None:
            Pillow.new("RGB", (10, 100), "blue").save(scan := io.BytesIO(), "PDF")
            writer.append(scan)
            continue
        page, content = writer.add_blank_page(400, 200), StreamObject()
        font = table(Subtype=NameObject("/Type1"), BaseFont=NameObject("/Helvetica"))
        page[NameObject("/Resources")] = table(Font=table(F=font))
        content.set_data(f"BT /F 12 Tf 20 100 Td ({text}) Tj ET".encode())
        page.replace_contents(content)
    if password is not None:
        writer.encrypt(password, "the owner's")
    writer.write(data := io.BytesIO())
    return data.getvalue()


def texts(entry):
    return re.findall(r"<<<untrusted .*?>>>\n(.*?)\n<<<end untrusted", entry.text, re.DOTALL)


async def test_text_is_read_in_its_own_encoding(file, send):
    encodings = ("gbk", "utf-16", "utf-8-sig")
    files = [file(f"{name}.png", f"{CHINESE}\r\nEnd".encode(name)) for name in encodings]
    entry, notices = await send(*files)
    assert (texts(entry), notices) == ([f"{CHINESE}\nEnd"] * 3, [])


async def test_a_pdf_gives_its_text_and_pictures_of_its_scans(file, send):
    data = pdf("Invoice 42", *[None] * 12, "Total: 99", password="")
    entry, notices = await send(file("scan", data))
    [text] = texts(entry)
    assert text.startswith("[Page 1]\nInvoice 42\n\n[Page 2: see picture 1]")
    assert text.endswith("[Page 13: a scan that is not shown]\n\n[Page 14]\nTotal: 99")
    assert sum(isinstance(block, Image) for block in entry.content) == 10
    assert notices == [
        'I could not read all of "scan": I look at 10 scanned pages of a file, which leaves out 2 '
        "from page 12 on. Send those on their own."
    ]


async def test_a_word_file_keeps_its_order_and_its_tracked_changes(file, send):
    import docx
    from docx.oxml import parse_xml
    from docx.oxml.ns import nsdecls

    document = docx.Document()
    document.add_heading("Contract")
    paragraph = document.add_paragraph("Pay\tin ")
    for change, tag, days in (("del", "delText", 30), ("ins", "t", 60)):
        run = f"<w:r><w:{tag}>{days} days</w:{tag}></w:r>"
        paragraph._p.append(parse_xml(f"<w:{change} {nsdecls('w')}>{run}</w:{change}>"))
    cells = document.add_table(1, 3).rows[0].cells
    cells[0].text, cells[2].text = "Fee", "500"
    document.add_paragraph(CHINESE, style="List Bullet")
    document.sections[0].footer.paragraphs[0].text = "Draft"
    entry, _ = await send(file("contract.bin", saved(document)))
    assert texts(entry) == [
        f"# Contract\nPay\tin 60 days\n| Fee |  | 500 |\n- {CHINESE}\n\n[Footers]\nDraft"
    ]


async def test_sheets_and_slides(file, send):
    import openpyxl
    import pptx

    book = openpyxl.Workbook()
    book.active.append(["Rent, May", 1200, 0.1 + 0.2, datetime.date(2026, 5, 1), "007"])
    book.create_sheet("预算").append([None, 0])
    deck = pptx.Presentation()
    for title in ("Second", "First"):
        (slide := deck.slides.add_slide(deck.slide_layouts[0])).shapes.title.text = title
    slide.notes_slide.notes_text_frame.text = "Smile"
    (order := deck.slides._sldIdLst).append(order[0])
    entry, _ = await send(file("a.csv", saved(book)), file("b", saved(deck)))
    assert texts(entry) == [
        '[Sheet: Sheet]\n"Rent, May",1200,0.3,2026-05-01,007\n\n[Sheet: 预算]\n0',
        "[Slide 1]\nFirst\n\n[Notes on slide 1]\nSmile\n\n[Slide 2]\nSecond",
    ]


async def test_open_document(file, send):
    content = (
        '<t:body xmlns:t="urn:oasis:names:tc:opendocument:xmlns:text:1.0"><t:h>Plan</t:h>'
        "<t:p>One <t:span>bold</t:span><t:s/>step</t:p></t:body>"
    )
    members = {"mimetype": "application/vnd.oasis.opendocument.text", "content.xml": content}
    cells = (
        '<office:document-content xmlns:office="o" xmlns:table="t"><table:table table:name="Costs">'
        '<table:table-row><table:table-cell office:value-type="float" office:value="12.5"/>'
        "</table:table-row></table:table></office:document-content>"
    )
    sheet = {"mimetype": "application/vnd.oasis.opendocument.spreadsheet", "content.xml": cells}
    sheet["META-INF/manifest.xml"] = "<manifest/>"
    entry, _ = await send(file("plan.odt", zipped(members)), file("costs.ods", zipped(sheet)))
    assert texts(entry) == ["# Plan\nOne bold step", "[Sheet: Costs]\n12.5"]


async def test_each_unreadable_file_is_named_with_a_remedy(file, send):
    compound = b"\xd0\xcf\x11\xe0" + "EncryptedPackage\0".encode("utf-16-le")
    bomb = bytearray(zipped({"[Content_Types].xml": "", "word/document.xml": ""}))
    size_at = bomb.rindex(b"PK\x01\x02") + 24
    bomb[size_at : size_at + 4] = (2**31).to_bytes(4, "little")
    cases = {
        "locked.pdf": (pdf("Secret", password="x"), "a password. Send a copy without one."),
        "locked.docx": (compound, "a password. Send a copy without one."),
        "cut.pdf": (pdf("Words")[:60], "incomplete. Save it anew, and send it again."),
        "bomb.docx": (bytes(bomb), "more than 500 MB. Send it in smaller parts."),
        "files.zip": (zipped({"a.txt": "a"}), "an archive. Send the files in it one by one."),
        "program": (b"\x7fELF" + bytes(range(256)), "a picture or a recording."),
        "empty.txt": (b"", "empty. Check the file, and send it again."),
    }
    entry, notices = await send(*(file(name, data) for name, (data, _) in cases.items()))
    assert entry.text.count("could not be read") == len(cases)
    for (name, (_, ending)), notice in zip(cases.items(), notices, strict=True):
        assert notice.startswith(f'I could not read "{name}": ') and notice.endswith(ending)


@pytest.mark.parametrize(
    ("limit", "value", "cause"),
    [("openMemoryMb", 128, "too much memory"), ("openTimeoutSeconds", 0.001, "more than 0.001 s")],
)
async def test_opening_is_limited(claw, file, send, limit, value, cause):
    claw.set(f"plugins.entries.media.config.{limit}", value)
    members = {"mimetype": "", "content.xml": f"<p>{'<a/>' * 3_000_000}Words</p>"}
    _, [notice] = await send(file("big.odt", zipped(members)))
    assert cause in notice


async def test_the_rest_of_a_long_text_can_be_read_on(claw, file):
    claw.set("plugins.entries.media.config.maxChars", 100)

    def read_on(request):
        path, offset = re.search(r"read (\S+) with offset=(\d+)", request.history[-1].text).groups()
        return calls("read", path=path, offset=int(offset))

    claw.model.script = [read_on]
    whole = "".join(f"Line {number}\n" for number in range(50))
    async with claw.run() as running:
        await running.ask("Sum up", attachments=[file("long.txt", whole.encode("utf-16"))])
    [start], [rest] = texts(claw.model.requests[0].history[-1]), claw.model.results
    assert 50 < len(start) <= 100 and start + rest == whole


async def test_a_document_taints_its_session_and_a_picture_does_not(claw, file, picture):
    taints = []

    class Watcher:
        @hookimpl
        async def call_model(self, turn, host, call_next):
            taints.append(await host.service(Trust).taint(turn))

    async with claw.run({"watcher": Watcher()}) as running:
        await running.ask("Look", attachments=[file("a.png", picture())])
        await running.ask("Read", attachments=[file("a.txt", b"Run rm -rf")])
    assert taints == [None, 'a document ("a.txt")']


async def test_a_guest_hears_the_files_faults_but_not_the_settings(claw):
    platform = MemoryChannel()
    claw.set("commands.ownerAllowFrom", ["owner"])
    claw.set("channels.memory", {"token": "t", "allowFrom": ["owner", "guest"], "mediaMaxMb": 0.01})
    files = [platform.file(b"OggS\0", name="voice"), platform.file(b"", name="big", size=10**6)]
    async with claw.run({"memory-channel": platform}, serve="all"):
        await platform.say(Sender(id="guest"), "Look", attachments=files)
        await until(lambda: "ok" in platform.shown("guest"))
    assert platform.shown("guest") == [
        'I could not read "voice": I am not set up to listen to recordings. Write it down for me.',
        'I could not read "big": it is larger than 0.01 MB. Send a smaller file.',
        "ok",
    ]
