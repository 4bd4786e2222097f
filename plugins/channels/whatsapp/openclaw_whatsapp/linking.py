"""`openclaw channels login` and `logout`."""

from collections.abc import Callable
from contextlib import suppress

import trio

from openclaw import Config, OpenClawError
from openclaw.errors import describe
from openclaw.kit.channels import qr_code

from .bridge import Bridge, dial
from .session import Session, Unlinked

SCAN = "On the phone, open WhatsApp > Linked devices > Link a device, and scan this:"
CODE_SECONDS = 75
"""A code lasts a minute at most. The library does not say when the last has run out."""
SYNC_SECONDS = 20
LOGOUT_SECONDS = 30


async def login(config: Config, session: Session, show: Callable[[str], None]) -> None:
    with suppress(Unlinked):
        await session.number()  # a damaged store is explained here
    try:
        async with dial(config, session, linking=True) as bridge:
            await _link(bridge, show)
    except Unlinked:  # the phone has dropped the old device, so its keys are worth nothing
        await session.drop_keys()
        async with dial(config, session, linking=True) as bridge:
            await _link(bridge, show)


async def _link(bridge: Bridge, show: Callable[[str], None]) -> None:
    was_shown, event = False, ""
    with trio.move_on_after(CODE_SECONDS) as waiting:
        while event != "connected":
            event, about = await bridge.event()
            if event == "code":
                show(f"{SCAN}\n{qr_code(about['text'])}")
                was_shown, waiting.relative_deadline = True, CODE_SECONDS
    if waiting.cancelled_caught:
        cause = "No code was scanned in time" if was_shown else "WhatsApp did not answer"
        raise OpenClawError(f"{cause}. Check the network, and run this again.")
    if was_shown:
        show("Keep WhatsApp open while the phone finishes.")
        with trio.move_on_after(SYNC_SECONDS):
            while event != "synced":
                event, _ = await bridge.event()


async def logout(config: Config, session: Session, show: Callable[[str], None]) -> None:
    """The keys are erased even if WhatsApp cannot be told."""
    try:
        await session.number()
        with trio.fail_after(LOGOUT_SECONDS):
            async with dial(config, session) as bridge:
                while (await bridge.event())[0] != "connected":
                    pass
                await bridge.call("unlink")
    except Unlinked:
        pass
    except (OpenClawError, trio.TooSlowError) as error:
        cause = describe(error) if isinstance(error, OpenClawError) else "It did not answer."
        show(f"WhatsApp was not told, so remove this device under Linked devices too. {cause}")
    await session.erase()
