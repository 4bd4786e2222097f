import pytest

from openclaw import DeliveryError, OpenClawError
from openclaw.kit.channels import skipping_unreadable
from openclaw.services import Account


async def test_only_what_will_never_be_readable_is_skipped(claw, caplog):
    async with claw.run() as running:
        account = Account(running.host, "example", "work", {})
        await running.host.config.secret("token-0123456789")
        lasting = [
            KeyError("id"),
            OverflowError(),
            RecursionError(),
            ValueError("token-0123456789"),
        ]
        for error in [*lasting, DeliveryError("no such channel", kind="rejected")]:
            with skipping_unreadable(account):
                raise error
        for error in [DeliveryError("busy", kind="retry"), OpenClawError("The disk is full.")]:
            with pytest.raises(type(error)), skipping_unreadable(account):
                raise error
    assert caplog.text.count("example (work): an event cannot be read") == 5
    assert "token-0123456789" not in caplog.text
