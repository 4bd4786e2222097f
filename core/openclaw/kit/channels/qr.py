"""A QR code for a terminal. A plugin that draws one lists `segno` among its dependencies."""

import io

_WHITE_ON_BLACK, _USUAL_COLOURS = "\x1b[97;40m", "\x1b[0m"


def qr_code(text: str) -> str:
    import segno

    segno.make_qr(text, error="L").terminal(drawn := io.StringIO(), compact=True)
    # On a light terminal it would be a negative, which not every phone reads.
    rows = drawn.getvalue().splitlines()
    return "\n".join(_WHITE_ON_BLACK + row + _USUAL_COLOURS for row in rows)
