"""Output for scripts: only the answer goes to standard output."""

import os
import sys
from contextlib import suppress

import click

from openclaw import Progress, ToolCall
from openclaw.cli import load_config, printable, printable_json, wants_json

from .result import Result, as_json, media
from .view import View, describe_call


class PlainView(View):
    def __init__(self, json_indent: int | None = 2) -> None:
        self._json, self._json_indent = wants_json(), json_indent
        self._redact, self.output = load_config().redact, sys.stdout

    def progress(self, news: Progress) -> None:
        if news.kind == "tool_call" and news.call:
            self.tool_called(news.call)
        elif news.kind == "tool_result" and news.result and news.result.is_error:
            self.tool_failed(news.result.text)
        elif news.kind == "retry" and news.text:
            self._activity(f"Trying again: {news.text}")

    def tool_called(self, call: ToolCall) -> None:
        self._activity(f"● {call.name} {describe_call(call, self._redact)}")

    def tool_failed(self, text: str) -> None:
        self._activity(f"  ✗ {text}")

    def answer(self, result: Result) -> None:
        if result.failed:
            return
        reply = result.outcome.reply
        if self._json:
            click.echo(
                printable_json(result.response or as_json(result), indent=self._json_indent),
                self.output,
            )
        elif lines := [*filter(None, [reply.text]), *(f"MEDIA:{file}" for file in media(reply))]:
            click.echo(printable("\n".join(lines)), self.output)
        if result.remark:
            self.notice(result.remark)

    def notice(self, text: str) -> None:
        with suppress(OSError):  # the terminal may have been closed, and the turn must still stop
            click.echo(printable(text), err=True)

    def _activity(self, text: str) -> None:
        if sys.stderr.isatty():
            width = os.get_terminal_size(sys.stderr.fileno()).columns or 80
            line = printable(text).replace("\n", " ")
            line = line if len(line) < width else f"{line[: width - 2]}…"
            click.secho(line, dim=True, err=True, color=not os.environ.get("NO_COLOR"))
