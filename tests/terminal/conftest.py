import fcntl
import os
import pty
import select
import subprocess
import termios
import time

import pyte
import pytest

PATIENCE = 90


@pytest.fixture
def cli(run_main):
    return run_main


@pytest.fixture
def guarded_tool(claw):
    """A tool `touch` that needs approval. Gives the file that it makes."""
    claw.extension(
        "toucher",
        r'''
        from openclaw import Ask, ToolResult, hookimpl, tool

        @tool
        async def touch(turn) -> ToolResult:
            """Make a file."""
            (turn.workspace / "touched").touch()
            return ToolResult(text="made", details={"diff": "-before\n+after\x1b[2J"})

        @hookimpl
        async def before_tool(call):
            if call.name == "touch":
                detail = "\n".join(f"step {n}" for n in range(40)) + "\rhidden\u202e"
                return Ask(reason="it leaves a mark", detail=detail)
        ''',
    )
    return claw.workspace / "touched"


class Screen(pyte.Screen):
    """With what has scrolled off the top."""

    def __init__(self, columns, lines, keyboard):
        self.scrolled = []
        self.write_process_input = lambda text: os.write(keyboard, text.encode())
        super().__init__(columns, lines)

    def index(self):
        if self.cursor.y == self.lines - 1:
            self.scrolled.append("".join(self.buffer[0][x].data for x in range(self.columns)))
        super().index()


class Terminal:
    """The real command in a pty, and an emulator that shows what a person would see."""

    def __init__(self, claw, arguments, stdout):
        self.keyboard, self.device = pty.openpty()
        termios.tcsetwinsize(self.device, (16, 80))
        self.screen = Screen(80, 16, self.keyboard)
        self.written = b""
        self._stream = pyte.ByteStream(self.screen)
        self.process = subprocess.Popen(
            [*claw.command, *arguments],
            env=claw.env | {"TERM": "xterm", "PYTHONUTF8": "1"},
            stdin=self.device,
            stdout=stdout or self.device,
            stderr=self.device,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )

    @property
    def lines(self):
        return [line.rstrip() for line in (*self.screen.scrolled, *self.screen.display)]

    @property
    def echoes(self):
        return bool(termios.tcgetattr(self.keyboard)[3] & termios.ECHO)

    def type(self, keys):
        os.write(self.keyboard, keys.encode())

    def until(self, condition):
        give_up = time.monotonic() + PATIENCE
        while not condition():
            assert time.monotonic() < give_up, "\n".join(self.lines)
            self._read(0.05)

    def shows(self, text):
        self.until(lambda: any(text in line for line in self.lines))

    def prompts(self):
        """Wait for an empty input line that is listening."""
        self.until(lambda: self.screen.display[self.screen.cursor.y].strip() == "›")

    def exit_code(self):
        self.until(lambda: self.process.poll() is not None)
        while self._read(0):
            pass
        assert not any("Traceback" in line for line in self.lines), "\n".join(self.lines)
        return self.process.returncode

    def _read(self, seconds):
        if ready := select.select([self.keyboard], [], [], seconds)[0]:
            self.written += (data := os.read(self.keyboard, 65536))
            self._stream.feed(data)
        return ready


@pytest.fixture
def terminal(claw):
    opened = []

    def start(*arguments, stdout=None):
        opened.append(Terminal(claw, arguments, stdout))
        return opened[-1]

    yield start
    for one in opened:
        one.process.kill()
        os.close(one.keyboard)
        os.close(one.device)
        one.process.communicate()
