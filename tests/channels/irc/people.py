"""People on IRC, as the tests play them. Nothing here is shared with the adapter."""

import itertools
import re
import secrets
import socket
import threading
import time
from contextlib import suppress

PASSWORD = "correct-horse-0123"
_NUMBERS = itertools.count()


def fresh(name):
    """The servers remember registered names, so none may come twice."""
    return f"{name}{next(_NUMBERS):04}"


class Person:
    """Its methods block, but only for an answer from the server."""

    def __init__(self, server, nick, user="person"):
        self.nick = nick
        self.lines = []
        """As they came, with their CR LF."""
        self._link = socket.create_connection(("127.0.0.1", server.port))
        self._link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        threading.Thread(target=self._read, daemon=True).start()
        self.write(*[f"PASS :{server.password}"] * bool(server.password))
        self.write(f"NICK {nick}", f"USER {user} 0 * :A person")
        self.mask = self.wait_for(r" 001 .* (\S+!\S+@\S+)\r\n")[1]

    def _read(self):
        with suppress(OSError):
            for line in self._link.makefile("rb"):
                self.lines.append(line)
                if line.startswith(b"PING"):
                    self.write(b"PONG" + line[4:].rstrip())

    def write(self, *lines):
        for line in lines:
            self._link.sendall((line if isinstance(line, bytes) else line.encode()) + b"\r\n")

    def do(self, *lines):
        """It returns once the server has dealt with them."""
        token = secrets.token_hex(4)
        self.write(*lines, f"PING {token}")
        self.wait_for(f"PONG .*{token}")

    def say(self, target, text):
        self.do(f"PRIVMSG {target} :{text}")

    def find(self, pattern):
        found = (re.search(pattern, line.decode(errors="replace")) for line in list(self.lines))
        return [one for one in found if one]

    def wait_for(self, pattern):
        give_up = time.monotonic() + 60
        while not (found := self.find(pattern)):
            assert time.monotonic() < give_up, f"no {pattern} in {self.lines}"
            time.sleep(0.002)
        return found[0]

    def messages(self, nick):
        """The target and text of each message from that nick."""
        return [one.groups() for one in self.find(rf"^:{nick}!\S+ PRIVMSG (\S+) :(.*)\r\n")]

    def reads(self, nick):
        return [text for _, text in self.messages(nick)]

    def register(self):
        self.say("NickServ", f"REGISTER {PASSWORD} {self.nick}@claw.test")
        self.wait_for(" 900 ")
        return self

    def quit(self):
        with suppress(OSError):
            self.write("QUIT")
            self.wait_for("^ERROR")
        self._link.close()
