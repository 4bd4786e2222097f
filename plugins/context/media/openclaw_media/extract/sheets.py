"""A workbook's sheets as CSV, with the values that were last saved."""

import csv
import io
from pathlib import Path

from python_calamine import CalamineWorkbook, PasswordError

from .result import MOST_CHARS, Unreadable


def as_text(path: Path) -> str:
    try:
        with path.open("rb") as file:  # given a path, it would go by the suffix
            workbook = CalamineWorkbook.from_filelike(file)
    except PasswordError:
        raise Unreadable("it is protected by a password. Send a copy without one") from None
    text = io.StringIO()
    table = csv.writer(text, lineterminator="\n")
    for name in workbook.sheet_names:
        text.write(f"\n[Sheet: {name}]\n")
        for row in workbook.get_sheet_by_name(name).to_python():
            cells = [_shown(cell) for cell in row]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                table.writerow(cells)
            if text.tell() > MOST_CHARS + 2:
                return text.getvalue().strip()
    return text.getvalue().strip()


def _shown(cell: object) -> str:
    """A spreadsheet shows 15 digits, so 0.1 + 0.2 is 0.3 there."""
    return f"{cell:.15g}" if isinstance(cell, float) else str(cell)
