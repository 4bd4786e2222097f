"""Arguments of `exec` that are spelt the old way, or ask for what cannot be done here."""

from typing import Any

from openclaw import OpenClawError

Json = dict[str, Any]


def respell(arguments: Json) -> Json:
    """Two spellings that disagree are both kept, so that validation refuses the call."""
    for old, new in (("timeout", "timeoutSeconds"), ("cwd", "workdir")):
        if old in arguments and arguments.setdefault(new, arguments[old]) == arguments[old]:
            del arguments[old]
    if isinstance(env := arguments.get("env"), dict):
        arguments["env"] = {k: str(v) if type(v) in (int, float) else v for k, v in env.items()}
    arguments.pop("title", None)  # only a label
    _require_plain_run(arguments)
    return arguments


def _require_plain_run(arguments: Json) -> None:
    """Refuse a call that asks for another place or for checks, rather than run it without them."""
    for name, harmless, lack in (
        ("host", ("auto", "gateway"), "commands run only on this computer"),
        ("node", (), "commands run only on this computer"),
        ("elevated", (), "commands run only with the gateway's own rights"),
        ("ask", ("off",), "a call cannot ask for its own approval"),
        ("security", ("full",), "a call cannot choose its own allow list"),
    ):
        if (value := arguments.pop(name, None)) and value not in harmless:
            raise OpenClawError(
                f"{name}={value!r} is not available, since {lack}. "
                f"Leave {name} out only if the command should run here as it is."
            )
