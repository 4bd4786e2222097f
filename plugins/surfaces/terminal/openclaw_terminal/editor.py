"""The chat's input line: history, completion, and messages of several lines."""

import threading
from collections.abc import Iterator, Sequence

import trio
from prompt_toolkit import PromptSession
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.history import FileHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.patch_stdout import patch_stdout

from openclaw import Config
from openclaw.services import Command


class PrivateHistory(FileHistory):
    def __init__(self, config: Config) -> None:
        self._path, self._redact = config.data_dir("terminal") / "history", config.redact
        super().__init__(self._path)

    def store_string(self, string: str) -> None:
        try:
            self._path.touch(0o600)
            self._path.chmod(0o600)
            super().store_string(self._redact(string).encode(errors="replace").decode())
        except OSError as error:  # a full disk must not cost the message
            print(f"warning: {self._path} was not written: {error.strerror}.")


class CommandNames(Completer):
    def __init__(self, commands: Sequence[Command]) -> None:
        self._described = {
            f"/{name}": command.description
            for command in reversed(commands)
            for name in (command.name, *command.aliases)
        }

    def get_completions(self, document: Document, _: CompleteEvent) -> Iterator[Completion]:
        typed = document.text_before_cursor.lower()
        for name, description in sorted(self._described.items()):
            if typed and name.startswith(typed):
                yield Completion(name, -len(typed), display_meta=description)


def _keys() -> KeyBindings:
    keys = KeyBindings()

    @keys.add("enter")
    def send_or_continue(event: KeyPressEvent) -> None:
        buffer = event.current_buffer
        if buffer.document.text_before_cursor.endswith("\\"):
            buffer.delete_before_cursor()
            buffer.newline(copy_margin=False)
        elif buffer.text.strip():
            buffer.validate_and_handle()

    @keys.add("escape", "enter")
    def add_line(event: KeyPressEvent) -> None:
        event.current_buffer.newline(copy_margin=False)

    @keys.add("c-c")
    def clear(event: KeyPressEvent) -> None:
        event.current_buffer.reset()

    return keys


class Editor:
    def __init__(self, config: Config, commands: Sequence[Command]) -> None:
        self._session: PromptSession[str] = PromptSession(
            [("bold ansicyan", "› ")],
            multiline=True,
            prompt_continuation="  ",
            history=PrivateHistory(config),
            completer=CommandNames(commands),
            key_bindings=_keys(),
            reserve_space_for_menu=4,
        )

    async def read(self) -> str:
        """The next message; empty after Ctrl-D."""
        done = threading.Event()
        try:
            return await trio.to_thread.run_sync(self._prompt, done, abandon_on_cancel=True)
        except trio.Cancelled:
            with trio.CancelScope(shield=True):  # only its own thread can restore the terminal
                await trio.to_thread.run_sync(self._dismiss, done)
            raise

    def _prompt(self, done: threading.Event) -> str:
        """prompt_toolkit runs on asyncio, so it gets a thread."""
        try:
            with patch_stdout(raw=True):
                return self._session.prompt(handle_sigint=False)
        except EOFError:
            return ""
        finally:
            done.set()

    def _dismiss(self, done: threading.Event) -> None:
        app = self._session.app
        for _ in range(20):  # it may not have begun yet, or never begin
            if loop := app.loop:
                loop.call_soon_threadsafe(lambda: app.is_done or app.exit(result=""))
            if done.wait(0.1):
                return
