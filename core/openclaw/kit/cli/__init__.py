"""For commands that build on other commands, or talk to a gateway."""

from openclaw.kit.cli.commands import command_json, not_blank, run_command
from openclaw.kit.cli.targets import Target, any_config, usable_config, with_target

__all__ = [
    "Target", "any_config", "command_json", "not_blank", "run_command", "usable_config",
    "with_target",
]  # fmt: skip
