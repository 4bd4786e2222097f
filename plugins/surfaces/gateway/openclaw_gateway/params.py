"""Checks a request's parameters against their JSON Schema."""

from typing import Any

from openclaw.services import RequestError


def check_params(method: str, schema: dict[str, Any], params: object) -> None:
    if not isinstance(params, dict):
        raise RequestError(f"The params of {method} must be an object.")
    if not schema:
        return
    from jsonschema import Draft202012Validator
    from jsonschema.exceptions import best_match

    if error := best_match(Draft202012Validator(schema).iter_errors(params)):
        where = ".".join(["params", *map(str, error.absolute_path)])
        # Most of jsonschema's messages quote the value, which may be huge, or a secret.
        named = error.validator in ("required", "additionalProperties")
        rule = error.message if named else f"must satisfy {error.validator} {error.validator_value}"
        raise RequestError(f"Invalid {method} {where}: {rule[:300]}.")
