"""The protocols through which plugins meet.

A plugin offers a service by yielding it from `lifespan`, and asks for one with `host.service(Kind)`
or `host.services(Kind)`. Methods added in later releases always come with a default.
"""

from openclaw.services.base import Service
from openclaw.services.channels import (
    Account,
    AccountStatus,
    Adapter,
    Capabilities,
    Channel,
    Channels,
)
from openclaw.services.commands import Command
from openclaw.services.gateway import (
    Caller,
    Gateway,
    HealthCheck,
    HttpRoute,
    RequestError,
    RpcCall,
    RpcClients,
    RpcEvent,
    RpcMethod,
    read_json,
)
from openclaw.services.markup import Dialect, Node, Renderer
from openclaw.services.models import ModelCatalog, ModelSource
from openclaw.services.sandbox import Confinement, Mount, Sandbox, Walls
from openclaw.services.store import CallRecord, Job, Lease, Store
from openclaw.services.trust import Approvals, Decision, Trust

__all__ = [
    "Account",
    "AccountStatus",
    "Adapter",
    "Approvals",
    "CallRecord",
    "Caller",
    "Capabilities",
    "Channel",
    "Channels",
    "Command",
    "Confinement",
    "Decision",
    "Dialect",
    "Gateway",
    "HealthCheck",
    "HttpRoute",
    "Job",
    "Lease",
    "ModelCatalog",
    "ModelSource",
    "Mount",
    "Node",
    "Renderer",
    "RequestError",
    "RpcCall",
    "RpcClients",
    "RpcEvent",
    "RpcMethod",
    "Sandbox",
    "Service",
    "Store",
    "Trust",
    "Walls",
    "read_json",
]
