from contextlib import asynccontextmanager
from types import SimpleNamespace

import psutil
import trio

from openclaw.kit.sandboxes import why_unusable
from openclaw.testing import until


async def test_a_probe_that_is_cancelled_leaves_no_process(tmp_path):
    note = tmp_path / "pid"

    @asynccontextmanager
    async def enclose(*_, **__):
        yield ["sh", "-c", 'sleep 100 2>&- & echo $! > "$0.new"; mv "$0.new" "$0"; wait', str(note)]

    def is_gone():
        try:
            return psutil.Process(int(note.read_text())).status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    async with trio.open_nursery() as nursery:
        nursery.start_soon(why_unusable, SimpleNamespace(enclose=enclose), None, tmp_path)
        await until(note.exists)
        assert not is_gone()
        nursery.cancel_scope.cancel()
    await until(is_gone)
