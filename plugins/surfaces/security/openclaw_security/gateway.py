"""Who can reach the gateway, and what opens it."""

from collections.abc import Iterator

from openclaw import Config, ConfigError, Host
from openclaw.kit.completions.providers import is_loopback
from openclaw.services import Risk

SHORTEST, FEWEST_KINDS = 16, 8
"""Of a secret: its length, and how many different characters it has."""


async def risks(host: Host) -> list[Risk]:
    config = host.config
    found = [*_reach(config)]
    for kind in ("token", "password"):
        key, variable = f"gateway.auth.{kind}", f"OPENCLAW_GATEWAY_{kind.upper()}"
        for source, value in ((key, config.get(key)), (variable, config.env.get(variable))):
            try:
                found += _weakness(config, source, await config.secret(value))
            except ConfigError as error:
                message = f"{source} could not be checked."
                found += [
                    Risk(id="gateway.secret", severity="warn", message=message, remedy=str(error))
                ]
        written = config.written.get("gateway", {}).get("auth", {}).get(kind)
        if isinstance(written, str) and written and "${" not in written:
            found.append(
                Risk(
                    id="gateway.inline-secret",
                    severity="warn",
                    message=f"{key} is written out in the config, and so is in every copy of it.",
                    remedy=f"Remove it, and put {variable} in {config.state_dir / '.env'}.",
                )
            )
    return found


def _is_exposed(config: Config) -> bool:
    bind, address = config.get("gateway.bind"), str(config.get("gateway.customBindHost", ""))
    if bind != "custom":
        return bind in ("lan", "tailnet")
    url = f"//[{address}]" if ":" in address else f"//{address}"
    return address in ("0.0.0.0", "::") or not is_loopback(url)


def _reach(config: Config) -> Iterator[Risk]:
    if _is_exposed(config):
        bind = config.get("gateway.bind")
        encrypted = bind == "tailnet" or config.get("gateway.tls.enabled")
        yield Risk(
            id="gateway.bind",
            severity="warn" if encrypted else "critical",
            message=f'gateway.bind is "{bind}": other computers can reach the gateway'
            + ("." if encrypted else ", and its secret crosses the network unencrypted."),
            remedy='Set it to "loopback" and use an SSH tunnel'
            + ("." if encrypted else ", or turn on gateway.tls."),
        )
    if "*" in config.get("gateway.controlUi.allowedOrigins", ()):
        yield Risk(
            id="gateway.origins",
            severity="warn",
            message='gateway.controlUi.allowedOrigins has "*".',
            remedy="List the addresses of the pages that may connect.",
        )


def _weakness(config: Config, source: str, secret: str | None) -> Iterator[Risk]:
    if secret and (len(secret) < SHORTEST or len(set(secret)) < FEWEST_KINDS):
        yield Risk(
            id="gateway.weak-secret",
            severity="critical" if _is_exposed(config) else "warn",
            message=f"{source} is easy to guess, and whoever has it is the owner.",
            remedy="Replace it with the output of: openssl rand -hex 24",
        )
