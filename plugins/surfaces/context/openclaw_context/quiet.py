"""A rehearsal repeats the real host's warnings, and adds its own about calls not made."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

import trio


@contextmanager
def unlogged() -> Iterator[None]:
    """Of what this task and those below it log, only errors get through."""
    own = trio.lowlevel.current_task()

    def is_news(record: logging.LogRecord) -> bool:
        return record.levelno > logging.WARNING or own not in _lineage()

    handlers = [*logging.getLogger().handlers, *logging.getLogger("openclaw").handlers]
    for handler in handlers:
        handler.filters = [is_news, *handler.filters]  # first, since a later one may print
    try:
        yield
    finally:
        for handler in handlers:
            handler.removeFilter(is_news)


def _lineage() -> Iterator[trio.lowlevel.Task]:
    """A context variable would not do: a host starts each task in an empty context."""
    try:
        task = trio.lowlevel.current_task()
    except RuntimeError:  # a thread
        return
    while task.parent_nursery:
        yield task
        task = task.parent_nursery.parent_task
