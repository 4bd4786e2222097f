"""A PDF's text, and pictures of the pages that have none."""

import pypdfium2 as pdfium  # type: ignore[import-untyped]

from .picture import fitted
from .result import MOST_CHARS, MOST_PICTURES, Found, Order, Unreadable

PAGE_SIDE = 1568  # small print stays legible, and providers shrink anything larger
STAMP_CHARS = 100  # a scanner may add its own name or a page number as text
LOCKED = (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY)


def read(order: Order) -> Found:
    try:
        document = pdfium.PdfDocument(order.path)
    except pdfium.PdfiumError as error:
        if error.err_code in LOCKED:
            raise Unreadable("it is protected by a password. Send a copy without one") from None
        raise
    found, pages, unseen, size = Found(), [], [], 0
    for number, page in enumerate(document, 1):
        text = page.get_textpage().get_text_bounded().replace("\r\n", "\n").replace("\x02", "-")
        heading = f"[Page {number}]"
        if _is_scanned(page, text) and len(found.pictures) < MOST_PICTURES:
            image = page.render(scale=PAGE_SIDE / max(page.get_size())).to_pil()
            found.pictures.append(fitted(image, PAGE_SIDE, order.largest_image))
            heading = f"[Page {number}: see picture {len(found.pictures)}]"
        elif _is_scanned(page, text):
            unseen.append(number)
            heading = f"[Page {number}: a scan that is not shown]"
        pages.append(f"{heading}\n{text}".strip())
        page.close()
        if (size := size + len(text)) > MOST_CHARS:
            break
    found.text = "\n\n".join(pages)
    if unseen:
        found.left_out = (
            f"I look at {MOST_PICTURES} scanned pages of a file, which leaves out {len(unseen)} "
            f"from page {unseen[0]} on. Send those on their own"
        )
    return found


def _is_scanned(page: pdfium.PdfPage, text: str) -> bool:
    if not text.strip():
        return any(True for _ in page.get_objects())
    images = page.get_objects(filter=[pdfium.raw.FPDF_PAGEOBJ_IMAGE])
    return len(text) < STAMP_CHARS and any(True for _ in images)
