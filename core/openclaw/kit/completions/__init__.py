"""The Chat Completions wire format, for plugins that serve `call_model`.

A provider brings only its transport: see `complete`.
"""

from openclaw.kit.completions.exchange import Receive, Send, complete
from openclaw.kit.completions.failures import classify
from openclaw.kit.completions.request import WireOptions, build_body

__all__ = ["Receive", "Send", "WireOptions", "build_body", "classify", "complete"]
