"""What went wrong, in words that a model can act on."""

import re

from playwright.async_api import Error
from playwright.async_api import TimeoutError as PlaywrightTimeout

OBSTACLE = re.compile(
    r"element is not \w+|<[^<>\n]*>.{0,1000}? intercepts pointer events|did not find some \w+"
)
ADVICE = {
    "ERR_SOCKS_CONNECTION_FAILED": "The page could not be loaded. Try another address.",
    "ERR_CERT_": "The site's certificate is not valid for it. Check the address, and the clock.",
    "strict mode violation": "The selector fits several elements. Use a ref from a snapshot.",
    "crashed": "The tab has crashed. Open the page again.",
    "has been closed": "The tab was closed meanwhile. List the tabs, or open a new one.",
}


class Failure(Exception):
    """Its message names the cause and the remedy."""


def explain(error: Error) -> str:
    said = re.sub(r"^[\w.]+: (Error: )?", "", error.message.partition("\n")[0])[:500]
    if isinstance(error, PlaywrightTimeout):
        obstacles = OBSTACLE.findall(error.message)
        why = f" ({obstacles[-1][:300]})" if obstacles else ""
        return f"{said.rstrip('.')}{why}. Look at the page with a snapshot, or raise timeoutMs."
    usual = f"{said.rstrip('.?')}. Check the call against a new snapshot."
    if "net::" in said:
        usual = f"The page could not be loaded: {said}. Check the address, or try again later."
    return next((advice for sign, advice in ADVICE.items() if sign in said), usual)


def explain_launch(error: Error) -> str:
    if re.search("sandbox(ing)? failed|No usable sandbox|SUID sandbox", error.message):
        return (
            "Chromium cannot set up its sandbox, and is not run without it. "
            "Install your system's chromium-sandbox package, or allow user namespaces."
        )
    if re.search("X ?server|DISPLAY", error.message):
        return "There is no screen for the browser's window. Use a desktop, or `ssh -X`."
    printed = re.findall(r"\]\[err\] (.+)", error.message) or error.message.splitlines()[:1]
    return (
        f"The browser did not start: {printed[-1][:300].rstrip('.')}. "
        "Set browser.executablePath to a Chromium or Chrome that works."
    )
