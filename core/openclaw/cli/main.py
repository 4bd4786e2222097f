"""The `openclaw` command. Whatever goes wrong ends in one line, not a traceback."""

import gc
import json
import logging
import os
import sys
import traceback
from collections.abc import Callable
from contextlib import redirect_stdout, suppress
from importlib import import_module
from typing import Any, NoReturn, cast

import click
from click.shell_completion import CompletionItem

from openclaw.cli import load_config, printable
from openclaw.discovery import discover
from openclaw.errors import ConfigError, OpenClawError, describe, did_you_mean, sole
from openclaw.loading import import_plugin
from openclaw.manifest import Found

LOADED_OBJECTS, YOUNG_OBJECTS = 200_000, 20_000
"""How many may be made before the first collection of garbage, and before each later one."""
OWN_COMMANDS = {
    "config": "Read, change and check openclaw.json.",
    "plugins": "List, switch, install and check plugins.",
}


class Commands(click.Group):
    """Adds the commands that manifests name. One called `plugins new` goes into that group."""

    within = ""

    def _offers(self) -> dict[str, tuple[Found, dict[str, str]]]:
        try:
            plugins = load_config().plugins
        except ConfigError:
            plugins = discover(None, {})  # the command itself will say what is wrong
        offers: dict[str, tuple[Found, dict[str, str]]] = {}
        for found in sorted(plugins, key=lambda found: not found.enabled):
            for name, offer in found.manifest.get("commands", {}).items():
                group, _, last = name.rpartition(" ")
                if group == self.within:
                    offers.setdefault(last, (found, offer))
        return offers

    def _summaries(self) -> dict[str, str]:
        offers = self._offers().items()
        own = {name: command.get_short_help_str(80) for name, command in self.commands.items()}
        offered = {name: c.get("help", "") for name, (found, c) in offers if found.enabled}
        return offered | (own if self.within else OWN_COMMANDS)

    def invoke(self, ctx: click.Context) -> Any:
        ctx.ensure_object(list).append(ctx)  # so that `main` still knows the secrets afterwards
        return super().invoke(ctx)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(self._summaries())

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(sorted(self._summaries().items()))

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[CompletionItem]:
        """From the manifests, since click's own way imports every command."""
        with ctx.scope(cleanup=False):
            summaries = sorted(self._summaries().items())
        named = [CompletionItem(n, help=text) for n, text in summaries if n.startswith(incomplete)]
        return named + click.Command.shell_complete(self, ctx, incomplete)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        try:
            return super().resolve_command(ctx, args)
        except (click.UsageError, OpenClawError):
            if ctx.resilient_parsing:  # a shell is completing, and would print it into the line
                sys.exit(0)
            raise

    def first_run(self) -> str | None:
        """The command that sets a new machine up, while there is no config."""
        with suppress(ConfigError):
            if not load_config().path.exists():
                offers = self._offers().items()
                return next((n for n, (f, c) in offers if f.enabled and c.get("firstRun")), None)
        return None

    def _opened_to_others(self, name: str, own: click.Command) -> click.Command:
        if self.within or type(own) is not click.Group:
            return own
        group = Commands()
        vars(group).update(vars(own), within=name)
        return group if name in OWN_COMMANDS or group._offers() else own

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name in self.commands:
            return self.commands[cmd_name]
        if cmd_name in OWN_COMMANDS and not self.within:
            own = getattr(import_module(f"openclaw.cli.{cmd_name}"), cmd_name)
            return self._opened_to_others(cmd_name, own)
        if cmd_name not in (offers := self._offers()):
            hint = did_you_mean(cmd_name, self.list_commands(ctx))
            raise click.UsageError(f'There is no command "{cmd_name}".{hint}', ctx)
        found, offer = offers[cmd_name]
        whose = f'`{cmd_name}` belongs to plugin "{found.id}"'
        if not found.enabled:
            raise OpenClawError(
                f"{whose}, which is off: {found.off_because}. "
                f"Run: openclaw plugins enable {found.id}"
            )
        module, _, name = offer["run"].rpartition(":")
        try:
            if found.error:
                raise OpenClawError(found.error)
            with redirect_stdout(sys.stderr):  # a plugin may print
                command = getattr(import_plugin(found, module), name)
            return self._opened_to_others(cmd_name, command)
        except Exception as error:
            raise OpenClawError(
                f"{whose}, which cannot load: {describe(error)}. Run: openclaw plugins doctor"
            ) from error


def _no_color(context: click.Context, _: click.Parameter, value: bool) -> None:
    if value or os.environ.get("NO_COLOR"):
        os.environ["NO_COLOR"] = "1"
        context.color = False


@click.group(
    cls=Commands,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.option(
    "--profile", metavar="NAME", is_eager=True, help="Keep config and state in ~/.openclaw-NAME."
)
@click.option("--dev", is_flag=True, is_eager=True, help="The same as --profile dev.")
@click.option(
    "--no-color", is_flag=True, expose_value=False, callback=_no_color, help="Print no colours."
)
@click.version_option(package_name="openclaw-gateway", message="%(version)s")
@click.pass_context
def openclaw(context: click.Context, profile: str | None, dev: bool) -> None:
    """Connect your chat apps to an AI agent. Set OPENCLAW_DEBUG=1 to see tracebacks."""
    if context.invoked_subcommand:
        return
    commands = cast(Commands, context.command)
    if (name := commands.first_run()) and sys.stdin.isatty() and sys.stdout.isatty():
        command = commands.get_command(context, name)
        with command.make_context(name, [], parent=context) as inner:
            command.invoke(inner)
    else:
        click.echo(context.get_help() + (f"\n\nTo begin, run: openclaw {name}" if name else ""))


class _Stderr(logging.Handler):
    def __init__(self, level: int) -> None:
        super().__init__(level)
        self._last, self._said_once = "", set[str]()

    def emit(self, record: logging.LogRecord) -> None:
        line = f"{record.levelname.lower()}: {self.format(record)}"
        if line == self._last or line in self._said_once:  # each retry of a send would say it again
            return
        if getattr(record, "once", False):
            self._said_once.add(line)
        self._last = line
        context = click.get_current_context(silent=True)
        config = context.meta.get("openclaw.config") if context else None
        click.echo(printable(config.redact(line) if config else line), err=True)


def _prepare_streams() -> None:
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # closed, so the next file opened would take its number
            setattr(sys, name, os.fdopen(os.open(os.devnull, os.O_RDWR), mode))
    output: Any = sys.stdout
    output.reconfigure(encoding="utf-8" if "--json" in sys.argv else None, errors="replace")
    cast(Any, sys.stderr).reconfigure(errors="replace")


def _collect_garbage_seldom() -> None:
    """With Python's default, the collector walks every module again and again while they load."""

    def from_now_on(*_: object) -> None:
        gc.set_threshold(YOUNG_OBJECTS)
        gc.callbacks.remove(from_now_on)

    gc.set_threshold(LOADED_OBJECTS)
    gc.callbacks.append(from_now_on)


def main() -> NoReturn:
    _collect_garbage_seldom()
    debug = bool(os.environ.get("OPENCLAW_DEBUG"))
    log = logging.getLogger("openclaw")
    log.addHandler(_Stderr(logging.DEBUG if debug else logging.WARNING))
    log.setLevel(logging.DEBUG if debug else logging.INFO)
    log.propagate = False
    _prepare_streams()
    contexts: list[click.Context] = []
    try:
        code = openclaw.main(prog_name="openclaw", standalone_mode=False, obj=contexts)
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
        sys.exit(0)
    except (Exception, KeyboardInterrupt, BaseExceptionGroup) as error:
        config = next((context.meta.get("openclaw.config") for context in contexts), None)
        redact = config.redact if config else str
        if debug:
            sys.exit(redact(traceback.format_exc()))
        _fail(error, redact)
    sys.exit(code if isinstance(code, int) else 0)


def _fail(error: BaseException, redact: Callable[[str], str]) -> NoReturn:
    error = sole(error)
    message, code = describe(error), 1
    if isinstance(error, click.exceptions.Exit):
        sys.exit(error.exit_code)
    if isinstance(error, click.Abort | KeyboardInterrupt):
        message = "Interrupted."
    elif isinstance(error, click.ClickException):
        message, code = " ".join(error.format_message().split()), error.exit_code
        if context := getattr(error, "ctx", None):
            message += "." * message[-1:].isalnum() + f" See: {context.command_path} --help"
    elif isinstance(error, OSError) and error.strerror:
        where = error.filename or "a file or socket"
        message = f"{error.strerror}: {where}. Check its path, mode and free space."
    elif not isinstance(error, OpenClawError):
        message += ". This is a bug; OPENCLAW_DEBUG=1 shows where."
    message = redact(message)
    if "--json" in sys.argv:
        click.echo(json.dumps({"ok": False, "error": {"type": "cli_error", "message": message}}))
    else:
        click.echo(f"error: {printable(message)}", err=True)
    sys.exit(code)
