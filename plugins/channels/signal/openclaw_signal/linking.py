"""Makes signal-cli a further device of a phone's account."""

from collections.abc import Callable

from openclaw import OpenClawError
from openclaw.kit.channels import qr_code
from openclaw.kit.child import RpcError

from .transport import Transport

SCAN_SECONDS = 300


async def link(transport: Transport, show: Callable[[str], None]) -> str:
    """Gives the number of the phone that scanned the code."""
    try:
        uri = (await transport.call("startLink", {}))["deviceLinkUri"]
        show(f"{qr_code(uri)}\nOn the phone, open Signal > Settings > Linked devices, and scan it.")
        asked = {"deviceLinkUri": uri, "deviceName": "OpenClaw"}
        return str((await transport.call("finishLink", asked, SCAN_SECONDS))["number"])
    except RpcError as error:
        remedy = "Start the daemon without -a, and log in" if error.code == -32601 else "Log in"
        reason = " ".join(error.reason.split()).rstrip(".")
        raise OpenClawError(f"signal-cli was not linked: {reason}. {remedy} again.") from None
