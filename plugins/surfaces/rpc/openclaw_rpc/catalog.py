"""What there is to choose from: agents, models and commands."""

from functools import partial
from typing import Any

from openclaw import Host
from openclaw.services import Command, ModelCatalog, RpcCall, RpcMethod

from .methods import NAME, READ, Json, method, present
from .names import known_agent
from .rows import first_model


def offered(host: Host) -> list[RpcMethod]:
    return [
        method("agents.list", READ, partial(_agents, host)),
        method("models.list", READ, partial(_models, host), agentId=NAME),
        method("commands.list", READ, partial(_commands, host)),
        # OpenClaw's TUI asks for these. Nothing here makes such things, so there are none.
        method("question.list", "operator.questions", partial(_constant, {"questions": []})),
        method("plugin.approval.list", "operator.approvals", partial(_constant, [])),
        method("taskSuggestions.list", READ, partial(_constant, {"suggestions": []})),
    ]


async def _agents(host: Host, _: RpcCall) -> Json:
    config = host.config
    agents = [
        present(
            id=agent,
            name=config.for_agent(agent, "name"),
            workspace=str(config.workspace(agent)),
            model=(model := await first_model(host, agent, {})) and {"primary": model.ref},
        )
        for agent in config.agents
    ]
    default = config.default_agent or config.agents[0]
    return {"defaultId": default, "mainKey": "main", "scope": "per-sender", "agents": agents}


async def _models(host: Host, call: RpcCall) -> Json:
    config = host.config
    agent = known_agent(
        config, call.params.get("agentId") or config.default_agent or config.agents[0]
    )
    models = [m for catalog in host.services(ModelCatalog)[:1] for m in await catalog.models(agent)]
    return {
        "models": [
            present(
                id=model.id,
                name=model.id,
                provider=model.provider,
                contextWindow=model.context_window,
                reasoning=model.reasoning,
                input=["text", "image"] if model.images else ["text"],
            )
            for model in models
        ]
    }


async def _commands(host: Host, _: RpcCall) -> Json:
    commands = {command.name: command for command in reversed(host.services(Command))}
    usual = {"category": "tools", "source": "plugin", "scope": "text", "acceptsArgs": True}
    return {
        "commands": [
            usual
            | {"name": name, "description": command.description}
            | {"textAliases": [f"/{alias}" for alias in (name, *command.aliases)]}
            for name, command in sorted(commands.items())
            if command.description
        ]
    }


async def _constant(answer: Any, _: RpcCall) -> Any:
    return answer
