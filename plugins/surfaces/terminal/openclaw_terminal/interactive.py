"""A chat at a terminal."""

import trio

from openclaw import Config, OpenClawError, Options
from openclaw.services import Command

from .conversation import Conversation
from .editor import Editor
from .interrupts import Interrupts, unless
from .screen import ScreenView
from .view import warnings_shown

WELCOME = "Enter sends · Alt-Enter adds a line · Ctrl-C stops a turn · Ctrl-D leaves"


def run(config: Config, options: Options) -> bool:
    """False if a signal ended it."""
    view = ScreenView(config.redact)
    with warnings_shown(view, config.redact):
        return trio.run(_converse, config, options, view)


async def _converse(config: Config, options: Options, view: ScreenView) -> bool:
    interrupts = Interrupts(before_exit=view.restore_terminal)
    async with Conversation.open(config, view, interrupts) as conversation:
        editor = Editor(config, conversation.host.services(Command))
        view.notice(WELCOME)
        while not interrupts.must_leave:
            interrupts.reset()
            text = await unless(interrupts.wait, editor.read)
            if text == "":
                return True
            if text is None:
                continue
            try:
                with view.working():
                    result = await conversation.ask(text, options)
                    view.answer(result)
                failure = result.failure
            except OpenClawError as error:
                failure = str(error)
            if failure:
                view.error(failure)
    return False
