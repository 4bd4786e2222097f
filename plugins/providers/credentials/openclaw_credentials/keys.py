"""Reads a provider's keys and headers."""

from pydantic import SecretStr

from openclaw import Config, ConfigError, Model, ModelError
from openclaw.kit.completions.providers import PROVIDERS, Provider, find_keys, missing_key


def is_ours(config: Config, model: Model) -> bool:
    """Whether the model is at its provider's own address, which alone may get that one's keys."""
    section = config.get(("models", "providers", model.provider))
    if section is None and model.provider not in PROVIDERS:
        return model.base_url is None and bool(find_keys(config, model.provider))
    address = (section or {}).get("baseUrl") or PROVIDERS.get(model.provider, Provider()).base_url
    return model.base_url == address


async def read_keys(config: Config, model: Model) -> dict[SecretStr | None, str]:
    """Each key, and where it is kept. A model that needs none gets the key None."""
    keys: dict[SecretStr | None, str] = {}
    problems = []
    for place, written in find_keys(config, model.provider).items():
        try:
            key = (await config.secret(written) or "").strip()
        except ConfigError as error:
            problems.append(str(error))
            continue
        if key and key.isascii() and key.isprintable():
            keys.setdefault(SecretStr(key), place)
        else:
            problems.append(f"the key in {place} is blank or has a stray character. Copy it again")
    if not keys and (problem := problems[0] if problems else missing_key(model)):
        raise ModelError(problem, kind="auth")
    return keys or {None: ""}


async def read_headers(config: Config, model: Model, key: SecretStr | None) -> dict[str, SecretStr]:
    section = config.get(("models", "providers", model.provider), {})
    headers = {}
    if key and section.get("authHeader"):
        headers["Authorization"] = SecretStr(f"Bearer {key.get_secret_value()}")
    try:
        for name, written in section.get("headers", {}).items():
            if value := await config.secret(written):
                headers[name] = SecretStr(value.strip())
        await config.secret(section.get("baseUrl") if "${" in (model.base_url or "") else None)
    except ConfigError as error:
        raise ModelError(str(error), kind="auth") from error
    return headers
