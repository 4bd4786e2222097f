"""The protocols through which plugins meet.

A plugin offers a service by yielding it from `lifespan`, and asks for one with `host.service(Kind)`
or `host.services(Kind)`. Methods added in later releases always come with a default.
"""

from openclaw.services.automation import Delegation, Heartbeat, Maker
from openclaw.services.base import Service
from openclaw.services.budget import Budget
from openclaw.services.channels import (
    Account,
    AccountStatus,
    Adapter,
    Capabilities,
    Channel,
    Channels,
)
from openclaw.services.commands import Command, CommandSource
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
from openclaw.services.importing import Importer
from openclaw.services.markup import Dialect, MarkupNode, Renderer
from openclaw.services.media import FileReader
from openclaw.services.memory import (
    Embedder,
    IndexProgress,
    Memory,
    MemoryFindings,
    MemoryScope,
    Passage,
    Reranker,
    RetrievalModel,
)
from openclaw.services.models import ModelCatalog, ModelSource
from openclaw.services.sandbox import Confinement, Mount, Sandbox, Walls
from openclaw.services.search import SearchHit, SearchQuery, WebSearch
from openclaw.services.security import Check, Explainer, Risk, SecurityCheck
from openclaw.services.skills import (
    ExecEnvironment,
    Skill,
    SkillCatalog,
    SkillLoader,
    SkillNeeds,
    SkillStatus,
)
from openclaw.services.speech import SpeechModel, Synthesizer, Transcriber, Voice
from openclaw.services.store import CallRecord, Job, Lease, Store
from openclaw.services.trust import Approvals, Decision, Owner, Trust

__all__ = [
    "Account",
    "AccountStatus",
    "Adapter",
    "Approvals",
    "Budget",
    "CallRecord",
    "Caller",
    "Capabilities",
    "Channel",
    "Channels",
    "Check",
    "Command",
    "CommandSource",
    "Confinement",
    "Decision",
    "Delegation",
    "Dialect",
    "Embedder",
    "ExecEnvironment",
    "Explainer",
    "FileReader",
    "Gateway",
    "HealthCheck",
    "Heartbeat",
    "HttpRoute",
    "Importer",
    "IndexProgress",
    "Job",
    "Lease",
    "Maker",
    "MarkupNode",
    "Memory",
    "MemoryFindings",
    "MemoryScope",
    "ModelCatalog",
    "ModelSource",
    "Mount",
    "Owner",
    "Passage",
    "Renderer",
    "RequestError",
    "Reranker",
    "RetrievalModel",
    "Risk",
    "RpcCall",
    "RpcClients",
    "RpcEvent",
    "RpcMethod",
    "Sandbox",
    "SearchHit",
    "SearchQuery",
    "SecurityCheck",
    "Service",
    "Skill",
    "SkillCatalog",
    "SkillLoader",
    "SkillNeeds",
    "SkillStatus",
    "SpeechModel",
    "Store",
    "Synthesizer",
    "Transcriber",
    "Trust",
    "Voice",
    "Walls",
    "WebSearch",
    "read_json",
]
