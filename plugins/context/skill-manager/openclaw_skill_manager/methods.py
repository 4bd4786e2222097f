"""What the gateway's `skills.*` do."""

import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import trio

from openclaw import Config, ConfigError, Host
from openclaw.kit.places import Places, real_path
from openclaw.services import RequestError, SkillLoader, SkillStatus

from . import managing
from .choosing import chosen_agent, named, survey
from .clawhub import ClawHub
from .installed import origin_of
from .showing import facts_of

Json = dict[str, Any]
LARGEST_SHOWN = 2**20


async def status(host: Host, params: Json) -> Json:
    agent = _agent(host, params)
    statuses = sorted(await survey(host, agent), key=lambda one: one.skill.name.casefold())
    rows = await trio.to_thread.run_sync(_rows, host.config, agent, statuses)
    return {"agentId": agent, "workspaceDir": str(host.config.workspace(agent)), "skills": rows}


def _rows(config: Config, agent: str, statuses: list[SkillStatus]) -> list[Json]:
    with suppress(ConfigError):
        config = config.reread()  # a switch shows what is saved, even before that is in force
    return [_row(config, agent, one) for one in statuses]


def _row(config: Config, agent: str, one: SkillStatus) -> Json:
    skill = one.skill
    entry = config.get(("skills", "entries", skill.key or skill.name), {})
    origin = origin_of(skill.path.parent) if skill.path else None
    return facts_of(one) | {
        "skillKey": skill.key or skill.name,
        "disabled": entry.get("enabled") is False,
        "given": [
            *filter(None, [entry.get("apiKey") and skill.primary_env]),
            *entry.get("env", ()),
        ],
        "origin": origin and f"{origin.source} {origin.version}".strip(),
        "removable": bool(managing.managed_root(config, agent, skill)),
    }


async def read(host: Host, params: Json) -> Json:
    agent = _agent(host, params)
    skill = _chosen(await survey(host, agent), params).skill
    if skill.path and not await trio.to_thread.run_sync(_may_be_shown, host, skill.path):
        raise RequestError(
            f"{skill.path} is no plain file of up to 1 MB. Look at it on its computer."
        )
    for loader in host.services(SkillLoader):
        if skill in await loader.load(agent):
            text = host.config.redact(await loader.read(skill))
            return {"name": skill.name, "content": text.encode(errors="replace").decode()}
    raise RequestError(f"{skill.name} has just changed, or its loader has failed. List them again.")


def _may_be_shown(host: Host, file: Path) -> bool:
    path = real_path(file)
    plain = path.is_relative_to(real_path(file.parent)) and path.is_file()
    return (
        plain and path.stat().st_size <= LARGEST_SHOWN and not Places(host.config).is_secret(path)
    )


async def update(host: Host, params: Json) -> Json:
    """As in the original, it changes a skill's entry in the config, or gets the skill again."""
    if "skillKey" in params:
        return await trio.to_thread.run_sync(_configure, host, params)
    if "slug" not in params:
        raise RequestError("Give skillKey to change a skill's settings, or slug to update it.")
    agent = _agent(host, params)
    chosen = _chosen(await survey(host, agent), params | {"name": params["slug"]})
    [(folder, origin)] = managing.origins([chosen], params["slug"]).items()
    version = params.get("version")
    return await managing.update(host, agent, folder, origin, version, _terms(params))


def _configure(host: Host, params: Json) -> Json:
    from openclaw.kit.configuring import ConfigEditor

    entry: Json = {key: params[key] for key in ("enabled", "apiKey") if key in params}
    entry |= {"apiKey": None} if entry.get("apiKey") == "" else {}
    if "env" in params:
        entry["env"] = {name: value or None for name, value in params["env"].items()}
    patch = json.dumps({"skills": {"entries": {params["skillKey"]: entry}}})
    return ConfigEditor(host).patch(patch, None, write=True) | {"skillKey": params["skillKey"]}


async def search(host: Host, params: Json) -> Json:
    return {
        "results": await ClawHub(host.config).search(params["query"], int(params.get("limit", 20)))
    }


async def install(host: Host, params: Json) -> Json:
    source = params["slug"].strip()
    source = f"clawhub:{source}" if params.get("source") == "clawhub" else source
    version, everywhere = params.get("version"), params.get("global", False)
    return await managing.install(
        host, _agent(host, params), source, version, everywhere, _terms(params)
    )


async def remove(host: Host, params: Json) -> Json:
    agent = _agent(host, params)
    skill = _chosen(await survey(host, agent), params).skill
    kept = await trio.to_thread.run_sync(managing.remove, host.config, agent, skill)
    return {"name": skill.name, "kept": str(kept)}


def _agent(host: Host, params: Json) -> str:
    config = host.config
    return chosen_agent(host, params.get("agentId") or config.default_agent or config.agents[0])


def _chosen(statuses: Sequence[SkillStatus], params: Json) -> SkillStatus:
    """`path` tells those of one name apart."""
    for one in named(statuses, params["name"]):
        if params.get("path") in (None, str(one.skill.path)):
            return one
    raise RequestError("That skill is no longer at that path. List the skills again.")


def _terms(params: Json) -> managing.Terms:
    force, dry_run = params.get("force", False), params.get("dryRun", False)
    return managing.Terms(force=force, accept=params.get("accept"), dry_run=dry_run)
