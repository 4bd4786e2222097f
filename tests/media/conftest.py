import io

import pytest
from PIL import Image as Pillow

from openclaw import Attachment


@pytest.fixture
def file(claw):
    """An attachment that is already here. Its declared type says nothing."""

    def make(name, data, **fields):
        return Attachment(name=name, path=claw.write(f"sent/{name}", data), **fields)

    return make


@pytest.fixture
def picture():
    def make(kind="PNG", size=(40, 20), mode="RGB", colour="red", **options):
        Pillow.new(mode, size, colour).save(saved := io.BytesIO(), kind, **options)
        return saved.getvalue()

    return make


@pytest.fixture
def send(claw):
    """One turn. Gives the message as the model got it, and what the user was told besides."""

    async def run(*files, **fields):
        async with claw.run() as running:
            outcome = await running.ask("Look", attachments=files, deliver=False, **fields)
        answer, *notices = outcome.reply.text.split("\n\n")
        assert answer == "ok"
        return next(e for e in reversed(claw.model.requests[-1].history) if e.sender), notices

    return run
