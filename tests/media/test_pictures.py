import base64
import io
import random

from PIL import Image as Pillow

from openclaw import Image, Model, ModelError
from openclaw.testing import calls

BLIND = Model(provider="scripted", id="blind", images=False)


def shown(entry):
    blocks = [block for block in entry.content if isinstance(block, Image)]
    opened = [Pillow.open(io.BytesIO(base64.b64decode(block.data))) for block in blocks]
    assert [b.media_type for b in blocks] == [image.get_format_mimetype() for image in opened]
    return opened


def name_an_image_model(claw):
    eyes = {"baseUrl": "http://127.0.0.1:9/v1", "models": [{"id": "first"}, {"id": "second"}]}
    claw.set("models.providers.eyes", eyes)
    claw.set("agents.defaults.imageModel", {"primary": "eyes/first", "fallbacks": ["eyes/second"]})
    claw.set("agents.defaults.modelPolicy.allow", ["scripted/*"])
    claw.model.models = [BLIND]


async def test_a_large_sideways_photo_is_scaled_and_turned(file, send):
    photo = Pillow.new("RGB", (2400, 1200), "blue")
    photo.paste("red", (0, 0, 1200, 1200))
    (exif := Pillow.Exif())[0x0112] = 6  # its left side is the top
    photo.save(saved := io.BytesIO(), "JPEG", exif=exif)
    entry, notices = await send(file("photo.txt", saved.getvalue()))
    (image,) = shown(entry)
    assert (image.size, notices) == ((600, 1200), [])
    assert image.getpixel((300, 100))[0] > 240 > 15 > image.getpixel((300, 1100))[0]


async def test_other_formats_are_converted(file, picture, send):
    second = Pillow.new("I;16", (40, 20), 0x8000)
    entry, notices = await send(
        file("a.bmp", picture("BMP")),
        file("b.tif", picture("TIFF", save_all=True, append_images=[second])),
        file("c.gif", picture("GIF", mode="RGBA", colour=(0, 0, 0, 0))),
        file("d.avif", picture("AVIF")),
    )
    images = shown(entry)
    assert [image.format for image in images] == ["PNG", "JPEG", "JPEG", "PNG", "JPEG"]
    assert not notices
    assert [image.getpixel((5, 5)) for image in images[2:4]] == [(128,) * 3, (255,) * 3]


async def test_a_picture_that_is_small_but_heavy_is_made_lighter(file, send):
    noise = Pillow.frombytes("RGB", (1200, 1200), random.Random(1).randbytes(3 * 1200**2))
    noise.save(saved := io.BytesIO(), "PNG", compress_level=0)
    entry, _ = await send(file("noise.png", saved.getvalue()))
    assert len(entry.content[-1].data) < 5_000_000 < saved.tell() * 4 / 3
    assert shown(entry)[0].size == (1200, 1200)


async def test_a_broken_picture_is_named_and_never_shown(file, picture, send):
    entry, notices = await send(
        file("cut.jpg", picture("JPEG", (300, 300))[:-400]),
        file("b.jpg", b"\0\0\0\x18ftypheic\0\0\0\0mif1heic"),
        file("fine.png", picture()),
    )
    assert [block.data for block in entry.content if isinstance(block, Image)] == [
        base64.b64encode(picture()).decode()
    ]
    assert notices == [
        'I could not read "cut.jpg": it is damaged or incomplete. Save it anew, and send it again.',
        'I could not read "b.jpg": it is a HEIC picture. Send it as a photo, or save it as JPEG.',
    ]


async def test_the_image_model_describes_each_picture_once(claw, file, picture):
    name_an_image_model(claw)
    claw.write("chart.png", picture(colour="green"))
    refusal = ModelError("no", kind="invalid")
    claw.model.script = [refusal, "A red flag", calls("read", path="chart.png"), "A lawn", "ok"]
    async with claw.run() as running:
        await running.ask("What is it?", attachments=[file("a.png", picture())])
        await running.ask("Thanks")
    asked = [request for request in claw.model.requests if request.purpose == "image"]
    assert [request.model.id for request in asked] == ["first", "second", "first"]
    assert asked[0].model.images and "What is it?" in asked[0].history[0].text
    first, second, third = (r.history for r in claw.model.requests if r.purpose == "turn")
    assert "A red flag" in first[-1].notes[-1] and "A lawn" in second[-1].notes[-1]
    assert first[-1].notes[-1].startswith("<<<untrusted")
    assert second[: len(first)] == first and third[: len(second)] == second


async def test_with_no_model_that_sees_the_chat_is_told_once(claw, file, picture):
    claw.model.models, claw.model.script = [BLIND], [calls("read", path="none")]
    async with claw.run() as running:
        await running.ask("What is it?", attachments=[file("a.png", picture())])
    assert [part.text for part in running.delivered] == [
        "I could not look at the picture: scripted/blind reads only text. Pick a model that sees "
        "with /model, or name one in agents.defaults.imageModel.",
        "ok",
    ]


async def test_a_failing_image_model_does_not_end_the_turn(claw, file, picture, send):
    name_an_image_model(claw)
    claw.model.script = [ModelError("it is out of credit", kind="billing")] * 2
    _, [notice] = await send(file("a.png", picture()))
    assert notice.startswith("I could not look at the picture: eyes/first: it is out of credit")
