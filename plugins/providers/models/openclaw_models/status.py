"""Whether a model has a key, without showing any."""

from typing import NamedTuple

from openclaw import Config, ConfigError, Model
from openclaw.kit.completions.providers import find_keys, missing_key


class KeyStatus(NamedTuple):
    provider: str
    keys: list[str]
    """Where each usable one is kept."""
    problems: list[str]

    @property
    def summary(self) -> str:
        return "; ".join([*self.keys, *self.problems]) or "none is set"


async def key_status(config: Config, model: Model) -> KeyStatus:
    usable, problems = [], []
    for place, key in find_keys(config, model.provider).items():
        try:
            await config.secret(key)
            usable.append(place)
        except ConfigError as error:
            problems.append(str(error))
    if not (usable or problems) and (missing := missing_key(model)):
        problems.append(missing)
    return KeyStatus(model.provider, usable, problems)
