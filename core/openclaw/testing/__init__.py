"""For testing plugins through real parts. The core never imports this."""

from openclaw.testing.gateway import GatewayProcess, serve_gateway
from openclaw.testing.installation import Installation, Running, until
from openclaw.testing.model import Answer, ModelServer, ScriptedModel, calls
from openclaw.testing.server import LoopbackServer, Request, Response

__all__ = [
    "Answer", "GatewayProcess", "Installation", "LoopbackServer", "ModelServer", "Request",
    "Response", "Running", "ScriptedModel", "calls", "serve_gateway", "until",
]  # fmt: skip
