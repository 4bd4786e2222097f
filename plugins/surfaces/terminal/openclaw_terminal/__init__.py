"""Talks to the agent from a terminal. Its commands are in `agent` and `chat`."""
