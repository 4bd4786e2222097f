"""Texts that a careless pattern reads again from each character. That would take it hours."""

import pytest

from openclaw import ConfigError
from openclaw.config.hiding import secrets_in
from openclaw.config.keys import split
from openclaw.testing import Installation

MANY = 500_000


def test_a_path_of_brackets_is_refused():
    with pytest.raises(ConfigError, match="is not a path"):
        split("[" * MANY)


def test_a_secret_is_known_by_a_name_that_repeats_itself():
    assert "0123456789" in secrets_in("_KEY" * MANY + "!_KEY", "0123456789")


def test_a_plugin_with_decorators_on_nothing_is_listed(tmp_path):
    claw = Installation(tmp_path)
    claw.extension("odd", "@hookimpl\ndef ingest(): ...\n" + "@tool\n" * MANY)
    [found] = [one for one in claw.config().plugins if one.id == "odd"]
    assert (found.manifest["hooks"], found.manifest["tools"]) == (["ingest"], [])


def test_an_address_of_many_folders_is_no_page_of_one(module_of):
    url = "https://example.org" + "/a" * MANY
    assert module_of("skill-manager", "git").Location.parse(url, None) == (url, "HEAD", "")


def test_what_pip_says_is_found_among_blank_lines(module_of):
    said = "\n" * MANY + "Collecting\nERROR: No such version."
    assert module_of("installer", "environment")._gist(said) == "No such version"


def test_what_covers_an_element_is_found_among_brackets(module_of):
    playwright = pytest.importorskip("playwright.async_api", reason="needs the extra `browser`")
    cover = '<p>…</p> from <div id="banner">…</div> subtree intercepts pointer events'
    error = playwright.TimeoutError(f"Timeout.\n  - {'<' * MANY}\n  - {cover}")
    assert f"({cover})" in module_of("browser", "driver.failures").explain(error)
