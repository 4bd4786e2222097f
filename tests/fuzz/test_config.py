"""Any text is read or refused, and any edit is made or leaves the file as it was."""

import json
import random
import re
from contextlib import suppress
from pathlib import Path

import pyjson5
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from openclaw import ConfigError
from openclaw.config import syntax
from openclaw.config.keys import join, lookup, split
from openclaw.config.splice import splice, splice_all
from openclaw.testing import Installation

PIECES = [
    *"{}[]:,\"'\\/* \t\n\r\x0b\x1c\x85\xa0\u2028\ufeff\0a1-.+é", "//", "/*", "*/", "a:", '"b":',
    "null", "0x1F", "1e", "NaN", "\\u0061", "\\UFFFFFFFF", "\\\n", "{a:1}", "[1,]", "'s'",
]  # fmt: skip
SAMPLES = [
    "",
    "{a: 1, 'b': [true, {c: \"x\"},], // n\n}",
    '{\r\n  "a": {}, /* n */\r\n  a: []\r\n}',
]
NAMES = [
    "agents", "agent", "defaults", "list", "entries", "id", "default", "identity", "channels",
    "telegram", "accounts", "streaming", "dm", "policy", "allowFrom", "env", "vars", "shellEnv",
    "plugins", "load", "paths", "allow", "enabled", "slots", "gateway", "token", "bindings",
    "match", "models", "session", "idleMinutes", "workspace", "$include", "0", "²", "", "a.b",
]  # fmt: skip
names = st.sampled_from(NAMES)
values = st.recursive(
    st.sampled_from([False, 0, -1, 1.5, "", "main", "${X}", "\0", "~", [], {}]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(names, inner, max_size=3),
    max_leaves=6,
)
STEMS = [
    "agents.list.0", "agents.entries.main", "agents.defaults", "agent", "channels.telegram",
    "telegram", "plugins", "plugins.load", "plugins.entries.web", "env", "gateway", "session",
]  # fmt: skip
paths = st.tuples(st.sampled_from(STEMS).map(split) | st.just(()), st.lists(names, max_size=2))
paths = paths.map(lambda pair: (*pair[0], *pair[1])).filter(bool)


@st.composite
def damaged(draw):
    text = draw(st.sampled_from(SAMPLES))
    for piece in draw(st.lists(st.sampled_from(PIECES), max_size=4)):
        at = draw(st.integers(0, len(text)))
        text = text[:at] + piece + text[at + draw(st.integers(0, 1)) :]
    return text


def rebuilt(text, node):
    if text[node.start] == "{":
        return {member.key: rebuilt(text, member) for member in node.members}
    if text[node.start] == "[":
        return [rebuilt(text, member) for member in node.members]
    return pyjson5.decode(text[node.start : node.end])


@pytest.mark.slow
@given(damaged(), st.sampled_from(["a", "b", "new"]), st.sampled_from([None, 7, {"k": [1]}]))
@example('{a: "\\UFFFFFFFF"}', "a", 7)
def test_the_editor_reads_a_text_as_the_json5_library_does(text, key, value):
    try:
        data = syntax.parse(text, Path("file"))
    except ConfigError as error:
        assert str(error).startswith("file:")
        return
    if not syntax.is_blank(text):
        assert repr(rebuilt(text, syntax.outline(text))) == repr(data)
    if isinstance(data, dict):
        expected = {k: v for k, v in (data | {key: value}).items() if k != key or value}
        assert repr(pyjson5.decode(splice(text, (key,), value))) == repr(expected)


LAYOUTS = [
    '{"a": 1, "l": [1, {"a": 2}, 3], "o": {"a": 1, "b": {}}}',
    '{\n\t"o": {\n\t\t"a": 1,\n\t\t"b": 2\n\t},\n\t"l": []\n}\n',
    "{\r\n  // 1\r\n  l: [\r\n    1, // 2\r\n    {a: 2}, /* 3 */\r\n    [3] // 4\r\n  ],\r\n"
    "  o: {a: 1 /* 5 */, b: [],}, // 6\r\n}\r\n",
    "{a: 1\n, o: { a: 1 // 1\n , b: 2 }\n, l: [1 ,2 , 3]\n}",
    "{a: 1, o: {a: 1, a: 2}, a: 2}",
]


def places_in(data, at=()):
    """Each member, one that could be added, and for a list one that could not."""
    keys = sorted({*data, "a", "b"}) if isinstance(data, dict) else map(str, range(len(data) + 2))
    for key in keys:
        yield (*at, key)
        if isinstance(child := lookup(data, (key,)), dict | list):
            yield from places_in(child, (*at, key))


def meaning(text):
    comments, line_ends = re.findall(r"//.*|/\*.*?\*/", text), set(re.findall(r"\r?\n", text))
    return repr(pyjson5.decode(text)), comments, len(line_ends) > 1


@pytest.mark.parametrize("text", LAYOUTS)
def test_changes_made_at_once_equal_those_made_in_turn_or_are_refused(text):
    chance, made = random.Random(1), 0
    for _ in range(300):
        changes, in_turn = [], text
        try:
            for _ in range(chance.randint(2, 4)):
                keys = chance.choice([*places_in(pyjson5.decode(in_turn))])
                changes.append((keys, chance.choice([None, None, 7, {"a": 1}, [1]])))
                in_turn = splice(in_turn, *changes[-1])
        except ConfigError:
            with pytest.raises(LookupError):
                splice_all(text, changes)
            continue
        try:
            at_once = splice_all(text, changes)
        except LookupError:
            continue
        made += 1
        assert meaning(at_once) == meaning(in_turn), changes
        if text.startswith(('{"', '{\n\t"')):
            json.loads(at_once)  # plain JSON stays plain
    assert made > 30  # refusing everything would be no agreement


@given(st.lists(st.text("a0.[]\"' ", max_size=3), min_size=1, max_size=3).map(tuple))
def test_a_path_that_is_shown_can_be_typed_back(keys):
    if not any('"' in key and "'" in key for key in keys):
        assert split(join(keys)) == keys


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return Installation(tmp_path_factory.mktemp("home"))


@pytest.mark.slow
@given(st.dictionaries(paths, values, max_size=3), paths, st.none() | values)
def test_a_config_of_any_shape_is_checked_and_edited_or_refused(home, written, keys, value):
    text = "{}"
    for at, one in written.items():
        with suppress(ConfigError):
            text = splice(text, at, one)
    home.config_path.write_text(text)
    try:
        config = home.config()
        config.check()
        config.edit({keys: value})
    except ConfigError:
        assert home.config_path.read_text() == text
        return
    json.loads(home.config_path.read_text())  # plain JSON stays plain
    if isinstance(value, int | float):
        places = home.config()._modern.spellings(home.config()._modern.current(keys))
        assert value in [lookup(home.config().written, at) for at in (keys, *places)]
