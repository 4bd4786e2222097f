import pytest


@pytest.fixture
def cli(run_main):
    return run_main
