"""/compact."""

from openclaw import LeaseLost, OpenClawError, Turn
from openclaw.services import ModelCatalog

from . import tokens
from .cutting import find_cut
from .fitting import Fitter
from .limits import Limits


async def compact(fitter: Fitter, turn: Turn) -> str:
    host = fitter.host
    if turn.sender.role != "owner" and turn.message.chat.kind != "direct":
        return "Only the owner can do that in a group."
    model, *_ = await host.service(ModelCatalog).chain(turn.agent, turn.session.settings)
    limits = Limits.of(host.config, turn.agent, await fitter.windows.size(model), preamble=0)
    history = await fitter.oversize.excerpted(turn, await host.history(turn), limits.window)
    if not (cut := find_cut(history, limits)):
        return "There is nothing to compact."
    try:
        shorter = await fitter.compactor.compact(
            turn, model, history, cut, limits, turn.message.text
        )
    except LeaseLost:
        raise
    except OpenClawError as error:
        cause = host.config.redact(str(error)) if turn.message.is_private else ""
        return f"I could not compact the conversation, so it is unchanged. {cause}".strip()
    if shorter is None:
        return "A summary would be no shorter, so the conversation is unchanged."
    before, after = tokens.of_history(history), tokens.of_history(shorter)
    return f"Compacted from about {before:,} tokens to {after:,}. The full history is still stored."
