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
