"""Pictures that every provider takes: a refused one would fail each later turn of its session."""

import base64
import io
import warnings
from pathlib import Path

from PIL import ExifTags, Image, ImageOps, ImageSequence

from .result import MOST_PICTURES, Found, Order, Unreadable

OPENED = ("PNG", "JPEG", "GIF", "WEBP", "BMP", "TIFF", "AVIF")
TAKEN_AS_IS = ("PNG", "JPEG", "WEBP")
MOST_PIXELS = 250_000_000
QUALITY = 85


def read(order: Order) -> Found:
    Image.MAX_IMAGE_PIXELS = MOST_PIXELS
    warnings.simplefilter("error", Image.DecompressionBombWarning)
    try:
        with Image.open(order.path, formats=OPENED) as image:
            if image.format == "TIFF":
                return _pages(image, order)
            if _is_fine(image, order):
                image.load()  # only decoding it all shows that it is whole
                data = Path(order.path).read_bytes()
                return Found(pictures=[_packed(str(image.format), data)])
            image.draft("RGB", (order.longest_side, order.longest_side))
            return Found(pictures=[fitted(image, order.longest_side, order.largest_image)])
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        cause = f"it has more than {MOST_PIXELS // 10**6} million pixels. Send a smaller copy"
        raise Unreadable(cause) from None


def fitted(image: Image.Image, longest_side: int, largest: int) -> tuple[str, str]:
    """Upright, opaque, and no larger than that in pixels and in bytes."""
    is_drawing = image.format in ("PNG", "GIF", "BMP")
    image = _in_plain_colours(ImageOps.exif_transpose(image))
    while True:
        image.thumbnail((longest_side, longest_side))
        for kind in ("PNG", "JPEG") if is_drawing else ("JPEG",):
            image.save(saved := io.BytesIO(), kind, quality=QUALITY)
            if saved.tell() <= largest:
                return _packed(kind, saved.getvalue())
        longest_side = max(image.size) * 3 // 4


def _is_fine(image: Image.Image, order: Order) -> bool:
    return (
        image.format in TAKEN_AS_IS
        and image.mode in ("RGB", "RGBA", "L", "P")
        and not getattr(image, "is_animated", False)
        and max(image.size) <= order.longest_side
        and Path(order.path).stat().st_size <= order.largest_image
        and image.getexif().get(ExifTags.Base.Orientation, 1) == 1
    )


def _pages(image: Image.Image, order: Order) -> Found:
    found = Found()
    for page in ImageSequence.Iterator(image):
        if len(found.pictures) == MOST_PICTURES:
            found.left_out = (
                f"I looked at its first {MOST_PICTURES} pages. Send the rest on its own"
            )
            break
        found.pictures.append(fitted(page, order.longest_side, order.largest_image))
    return found


def _in_plain_colours(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I"):  # 16 bits: converting would clip it to white
        image = image.convert("I").point(lambda level: level * (1 / 256))
    if not image.has_transparency_data:
        return image.convert("RGB")
    paper = Image.new("RGBA", image.size, "white")
    return Image.alpha_composite(paper, image.convert("RGBA")).convert("RGB")


def _packed(kind: str, data: bytes) -> tuple[str, str]:
    return f"image/{kind.lower()}", base64.b64encode(data).decode()
