"""Runs in a child process, where a hostile file can use up only that process's time and memory.

It is imported there under the name `extract`, so it imports nothing from the rest of the plugin.
"""
