"""`openclaw logs`."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import click

from openclaw import OpenClawError
from openclaw.cli import json_option, wants_json
from openclaw.kit.cli import usable_config

from ..log_reading import as_json, records_in
from ..logs import log_file
from ..record import running_record

POLL_SECONDS = 0.25


@click.command()
@click.option("--follow", "-f", is_flag=True, help="Go on printing until Ctrl-C.")
@click.option("--limit", type=click.IntRange(0), default=200, help="How many of the last records.")
@json_option
def logs(follow: bool, limit: int) -> None:
    """Print this computer's gateway log. With --json, each record is one line."""
    config = usable_config()
    path = Path(running_record(config).get("log") or log_file(config))
    if not (path.exists() or follow):
        raise OpenClawError(f"There is no log at {path} yet. Start a gateway: openclaw gateway")
    with suppress(KeyboardInterrupt):
        for number, text in enumerate(_growth(path)):
            records = records_in(text)
            for record in records[0 if number else max(len(records) - limit, 0) :]:
                click.echo(as_json(record) if wants_json() else record)
            if not follow:
                return


def _growth(path: Path) -> Iterator[str]:
    """The file's text, and then all that is added, also to the files that take its place."""
    while True:
        try:
            file = path.open("rb")
        except FileNotFoundError:
            yield ""
            time.sleep(POLL_SECONDS)
            continue
        with file:
            replaced = False
            while not replaced:
                replaced = _is_replaced(path, file.fileno(), file.tell())
                yield file.read().decode(errors="replace")
                time.sleep(POLL_SECONDS)


def _is_replaced(path: Path, descriptor: int, position: int) -> bool:
    try:
        now = path.stat()
    except FileNotFoundError:
        return True
    return now.st_ino != os.fstat(descriptor).st_ino or now.st_size < position
