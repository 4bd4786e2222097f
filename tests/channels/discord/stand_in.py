"""Discord on loopback: its gateway, and the HTTP around its REST API."""

import json
from collections import defaultdict
from contextlib import ExitStack
from urllib.parse import parse_qsl, urlsplit

from openclaw.testing import LoopbackServer, Response
from openclaw.testing.websocket import WebSocketServer

from .rest import Refusal, Rest
from .world import GUILD, World


class Session:
    def __init__(self, id, intents):
        self.id, self.intents, self.peer = id, intents, None
        self.events, self.forgotten = [], 0

    def dispatch(self, kind, event):
        frame = {"op": 0, "s": len(self.events) + 1, "t": kind, "d": event}
        self.events.append(json.dumps(frame))
        if self.peer:
            self.peer.send(self.events[-1])


class Discord:
    def __init__(self):
        self.bots, self.greetings, self.beats = [], [], defaultdict(list)
        self.refusals = []
        """For the next calls that match: (method, end of the path, response)."""
        self.heartbeat_ms, self.answers_beats, self.sessions_left = 41_250, True, 1000
        self.limit_headers = {}

    def __enter__(self):
        self._stack = ExitStack()
        self.http = self._stack.enter_context(LoopbackServer(self._respond))
        self.sockets = self._stack.enter_context(WebSocketServer(self._serve, _refuse))
        self.root, self.resume_url = f"{self.http.url}/api/v10", f"{self.sockets.url}/resume"
        return self

    def __exit__(self, *failure):
        self._stack.close()

    def add_bot(self, name="claw"):
        self.bots.append(bot := World(str(4242 + len(self.bots)), name, self.http.url))
        return bot

    def offer(self):
        limit = {"total": 1000, "remaining": self.sessions_left, "reset_after": 7_200_000}
        return {"url": self.sockets.url, "shards": 1, "session_start_limit": limit}

    def refuse(self, method, ending, status, headers=(), **body):
        self.refusals.append((method, ending, Response(body, status, dict(headers))))

    def calls(self, method, ending):
        paths = ((request, urlsplit(request.path).path) for request in list(self.http.requests))
        return [r for r, path in paths if r.method == method and path.endswith(ending)]

    def _respond(self, request):
        url = urlsplit(request.path)
        if url.path.startswith("/attachments/"):
            found = [bot.files[url.path] for bot in self.bots if url.path in bot.files]
            return Response(found[0]) if found else Response(b"gone", 404)
        is_bot = request.headers["user-agent"].startswith("DiscordBot (")
        if not (url.path.startswith("/api/v10/") and (is_bot or url.path.endswith("/callback"))):
            return Response(b"<html>Blocked</html>", 403, {"Content-Type": "text/html"})
        path, given = url.path.removeprefix("/api/v10"), request.headers.get("authorization")
        for bot in self.bots:
            if given == f"Bot {bot.token}" or any(id in path for id in list(bot.interactions)):
                break
        else:
            return Response({"message": "401: Unauthorized", "code": 0}, 401)
        for refusal in self.refusals:
            if request.method == refusal[0] and path.endswith(refusal[1]):
                self.refusals.remove(refusal)
                return refusal[2]
        try:
            with bot.lock:
                rest = Rest(bot, request, dict(parse_qsl(url.query)), self)
                answer = rest.answer(request.method, path)
                body, status = (b"", 204) if answer is None else (json.dumps(answer).encode(), 200)
        except Refusal as refusal:
            return Response(refusal.body, refusal.status)
        return Response(body, status, self.limit_headers | ({} if body else {"Content-Type": ""}))

    def _serve(self, peer):
        peer.send({"op": 10, "d": {"heartbeat_interval": self.heartbeat_ms}})
        bot = session = None
        for frame in map(json.loads, peer):
            if frame["op"] == 1:
                self.beats[peer].append(frame["d"])
                if session:  # the worst that Discord could make of it
                    session.forgotten = max(session.forgotten, frame["d"] or 0)
                if self.answers_beats:
                    peer.send({"op": 11})
                continue
            assert frame["op"] in (2, 6) and not session, f"Out of order: {frame['op']}"
            self.greetings.append("identify" if frame["op"] == 2 else "resume")
            if not (bot := next((b for b in self.bots if b.token == frame["d"]["token"]), None)):
                peer.close(4004)
                continue
            with bot.lock:
                greet = self._identify if frame["op"] == 2 else self._resume
                session = greet(bot, peer, frame["d"])
        if session and peer.close_code in (1000, 1001):
            with bot.lock:
                bot.sessions.pop(session.id, None)

    def _identify(self, bot, peer, asked):
        assert {"os", "browser", "device"} <= asked["properties"].keys()
        if asked["intents"] >> 15 & 1 and not bot.application_flags:
            return peer.close(4014)
        self.sessions_left -= 1
        session = Session(bot.new_id(), asked["intents"])
        session.peer, bot.sessions[session.id] = peer, session
        ready = {"v": 10, "user": bot.user, "guilds": [{"id": GUILD, "unavailable": True}]}
        ready |= {"session_id": session.id, "resume_gateway_url": self.resume_url}
        session.dispatch("READY", ready | {"application": {"id": bot.application, "flags": 0}})
        guild = {"id": GUILD, "name": "Home", "roles": bot.role_list(), "member_count": 3}
        guild |= {"channels": bot.listed(threads=False), "threads": bot.listed(threads=True)}
        session.dispatch("GUILD_CREATE", guild | {"members": [bot.member(bot.user)]})
        return session

    def _resume(self, bot, peer, asked):
        session = bot.sessions.get(asked["session_id"])
        if not (session and session.forgotten <= asked["seq"] <= len(session.events)):
            peer.send({"op": 9, "d": False})
            return None
        if peer.close_code is None:  # or else a later connection may have it by now
            session.peer = peer
        for frame in session.events[asked["seq"] :]:
            peer.send(frame)
        session.dispatch("RESUMED", {})
        return session


def _refuse(request):
    url = urlsplit(request.path)
    query = dict(parse_qsl(url.query))
    if url.path.startswith("/gone"):
        return 503
    return None if (query.get("v"), query.get("encoding")) == ("10", "json") else 400
