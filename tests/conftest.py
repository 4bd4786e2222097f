import os

import pytest

from openclaw.testing import Installation, ModelServer


@pytest.fixture
def claw(tmp_path):
    return Installation(tmp_path / "home")


@pytest.fixture
def model_server(claw):
    with ModelServer() as server:
        claw.use(server)
        yield server


def _fail_a_skip(report):
    if report.skipped and os.environ.get("FAIL_ON_SKIP"):
        report.outcome, report.longrepr = "failed", f"FAIL_ON_SKIP is set: {report.longrepr[-1]}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _fail_a_skip((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _fail_a_skip((yield))
