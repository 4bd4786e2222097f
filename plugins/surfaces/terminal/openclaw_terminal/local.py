"""Runs one request in this process."""

import sys
from contextlib import redirect_stdout
from functools import partial

import trio

from openclaw import Config, Host

from . import recipients
from .conversation import Conversation
from .interrupts import Interrupts, unless
from .request import Request
from .result import Result
from .view import View, warnings_shown


def run_once(config: Config, request: Request, view: View) -> Result:
    """The answer is shown before the host closes, which can take a while."""
    with warnings_shown(view, config.redact), redirect_stdout(sys.stderr):  # plugins may print
        return trio.run(_run_once, config, request, view)


async def _run_once(config: Config, request: Request, view: View) -> Result:
    options, channels, interrupts = request.options, [], Interrupts()
    if request.deliver_to:
        chat = await recipients.address(config, request.deliver_to)
        options = options.model_copy(update={"deliver": True, "deliver_to": chat})
        channels.append(chat.channel)
    async with Conversation.open(config, view, interrupts, channels) as conversation:
        host = conversation.host
        if request.peer and not options.session:
            session = await recipients.session_of(host, request.peer, options.agent)
            options = options.model_copy(update={"session": session})
        result = await conversation.ask(request.text, options)
        if options.deliver:
            sent = partial(recipients.delivery_failure, host, result.turn_id)
            failure = await unless(interrupts.wait, sent)
            result = result._replace(undelivered=recipients.UNSENT if failure is None else failure)
        try:
            view.answer(result)
        finally:
            if request.throwaway:
                await _erase(host, result.outcome.session_key)
    return result


async def _erase(host: Host, session_key: str) -> None:
    for turn_id in await host.stop(session_key):  # what the turn had queued for later
        await host.outcome(turn_id)
    await host.store.delete_session(session_key)
