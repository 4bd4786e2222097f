from functools import partial

import pytest


@pytest.fixture(scope="session")
def provider(tmp_path_factory, free_port):
    from .provider import Provider

    with Provider.running(tmp_path_factory.mktemp("provider"), free_port) as provider:
        yield provider


@pytest.fixture
def correspond(provider):
    from .provider import Correspondence

    return lambda: Correspondence(provider)


@pytest.fixture(scope="session")
def module(module_of):
    return partial(module_of, "email")
