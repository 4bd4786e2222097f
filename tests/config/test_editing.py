import copy
import json
import os
from concurrent.futures import ThreadPoolExecutor

import pyjson5
import pytest
from hypothesis import given
from hypothesis import strategies as st

from openclaw import ConfigError
from openclaw.config.splice import splice

names = st.sampled_from(["a", "b", "c d", "名", "}", "$x", "//", "0"])
scalars = st.booleans() | st.integers(-9, 9) | st.text("a\"'\\/*,}]\n\u2028🦞", max_size=4)
values = st.recursive(
    scalars, lambda v: st.lists(v, max_size=3) | st.dictionaries(names, v, max_size=3), max_leaves=6
)
gaps = st.sampled_from(["", "", " ", "\n  ", "\r\n\t", " // c, }\n", "/* ', ] */", "\n/*\n*/"])


def written(draw, value, spans, at=(), start=0):
    """The value in some style of JSON5, noting where each member's key and value lie."""
    if not isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=draw(st.booleans())).replace("\u2028", "\\u2028")
    is_object = isinstance(value, dict)
    text = "{" if is_object else "["
    for number, (key, child) in enumerate(value.items() if is_object else enumerate(value), 1):
        text += draw(gaps)
        key_start = start + len(text)
        if is_object:
            spellings = [f'"{key}"', f"'{key}'", *[key] * (key in ("a", "名", "$x"))]
            text += draw(st.sampled_from(spellings)) + draw(gaps) + ":" + draw(gaps)
        value_start = start + len(text)
        text += written(draw, child, spans, (*at, key), value_start)
        spans[*at, key] = key_start, value_start, start + len(text)
        text += draw(gaps) + "," * (number < len(value) or draw(st.booleans()))
    return text + draw(gaps) + ("}" if is_object else "]")


def is_within(small, large):
    remaining = iter(large)
    return all(character in remaining for character in small)


@pytest.mark.slow
@given(st.dictionaries(names, values, min_size=1, max_size=3), st.none() | values, st.data())
def test_an_edit_gives_the_right_value_and_keeps_every_other_byte(data, value, source):
    spans, lead = {}, source.draw(gaps)
    text = lead + written(source.draw, data, spans, start=len(lead)) + source.draw(gaps)
    path = source.draw(st.sampled_from(list(spans)))
    expected = parent = copy.deepcopy(data)
    for key in path[:-1]:
        parent = parent[key]
    adding = value is not None and source.draw(st.booleans())
    key = ("new" if isinstance(parent, dict) else len(parent)) if adding else path[-1]
    if value is None:
        del parent[key]
    elif adding and isinstance(parent, list):
        parent.append(value)
    else:
        parent[key] = value

    edited = splice(text, tuple(map(str, [*path[:-1], key])), value)

    assert json.dumps(pyjson5.decode(edited)) == json.dumps(expected)
    key_start, value_start, end = spans[path]
    if adding:
        assert is_within(text, edited)
    elif value is None:  # beside the member, only one comma and blanks may go
        rest = text[:key_start] + text[end:]
        assert is_within(edited, rest) and rest.count(",") - edited.count(",") <= 1
        assert "".join(edited.replace(",", "").split()) == "".join(rest.replace(",", "").split())
    else:
        assert edited.startswith(text[:value_start]) and edited.endswith(text[end:])


@pytest.mark.parametrize(
    ("before", "path", "value", "after"),
    [
        ('{\n  "a": 1 // one\n}\n', "b", [2], '{\n  "a": 1, // one\n  "b": [2]\n}\n'),
        ("{\r\n\ta: 1,\r\n}", "b.c", 2, '{\r\n\ta: 1,\r\n\tb: {\r\n\t\t"c": 2\r\n\t},\r\n}'),
        ('{\n  "a": 1,\n  "b": 2\n}', "b", None, '{\n  "a": 1\n}'),
        ("{a: 1, b: 2, a: 3}", "a", 4, "{a: 1, b: 2, a: 4}"),
        ("{a: 1, b: 2, a: 3}", "a", None, "{ b: 2}"),
        ("{a: null}", "a.b", 1, '{a: {\n  "b": 1\n}}'),
        ("{a: 1}", "b[0].c", 2, '{a: 1, b: [{"c": 2}]}'),
        ("// mine", "a", 1, '// mine\n{\n  "a": 1\n}\n'),
    ],
)
def test_an_edit_follows_the_style_of_the_file(claw, load, before, path, value, after):
    load(before).edit({path: value})
    assert claw.config_path.read_bytes() == after.encode()


async def test_no_resolved_secret_or_mask_is_written(claw, load):
    claw.env["KEY"] = "sk-resolved-secret"
    config = load("{x: {a: '${KEY}', b: {source: 'env', id: 'KEY'}}}")
    await config.secret(config.get("x.b"))
    config.edit({"x": config.get("x") | {"c": 1}})
    assert claw.config().written["x"] == {
        "a": "${KEY}",
        "b": {"source": "env", "id": "KEY"},
        "c": 1,
    }
    with pytest.raises(ConfigError, match="only hides a secret"):
        config.edit({"x": {"a": "[redacted]"}})


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({"n": 2, "agents.defaults.timeoutSeconds": "soon"}, "must be of type number"),
        ({"n.x": 1}, "n is not an object"),
        ({"list[5]": 1}, "next index is 1"),
        ({"x": {"$include": "missing.json"}}, "Cannot read"),
        ({"a..b": 1}, "is not a path"),
        ({"": 1}, "Name the key"),
    ],
)
def test_a_refused_edit_writes_nothing(claw, load, changes, complaint):
    config = load(text := "{n: 1, list: [1]}")
    with pytest.raises(ConfigError, match=complaint):
        config.edit(changes)
    assert claw.config_path.read_text() == text


def test_errors_can_be_mended_one_at_a_time(load):
    config = load("{agents: {defaults: {timeoutSeconds: 'x', workspace: 3}}}")
    [left] = config.edit({"agents.defaults.timeoutSeconds": 1}).check()
    assert left.path == "agents.defaults.workspace"


@pytest.mark.parametrize(
    ("path", "value", "changed", "expected"),
    [
        ("x.own", 9, {"openclaw"}, {"own": 9, "both": 2, "deep": {"a": 1, "b": 2}}),
        ("x.both", 9, {"b"}, {"own": 3, "both": 9, "deep": {"a": 1, "b": 2}}),
        ("x.deep.a", 9, {"a"}, {"own": 3, "both": 2, "deep": {"a": 9, "b": 2}}),
        ("x.new", 9, {"b"}, {"own": 3, "both": 2, "deep": {"a": 1, "b": 2}, "new": 9}),
        ("x.deep", {"c": 3}, {"a", "b"}, {"own": 3, "both": 2, "deep": {"c": 3}}),
        ("x.both", None, {"a", "b"}, {"own": 3, "deep": {"a": 1, "b": 2}}),
    ],
)
def test_an_edit_goes_to_the_included_file(claw, load, path, value, changed, expected):
    texts = {"a": "{both: 1, deep: {a: 1}}", "b": "{both: 2, deep: {b: 2}}"}
    load(main := "{x: {$include: ['a.json', 'b.json'], own: 3}}", **texts).edit({path: value})
    assert claw.config().get("x") == expected
    texts["openclaw"] = main
    assert {n for n in texts if (claw.state / f"{n}.json").read_text() != texts[n]} == changed


def test_writers_do_not_lose_each_others_changes(claw, load):
    stale = load("{}")
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: stale.edit({f"k{n}": n}), range(8)))
    assert claw.config().written == {f"k{n}": n for n in range(8)}


def test_a_write_that_fails_leaves_the_old_file_whole(claw, load, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    config = load("{a: 1}")
    files = set(claw.state.iterdir())
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        config.edit({"a": 2})
    assert claw.config_path.read_text() == "{a: 1}" and set(claw.state.iterdir()) == files


def test_a_new_file_is_private_and_a_link_stays_a_link(claw):
    claw.config().edit({"a": 1})
    assert claw.config_path.stat().st_mode & 0o777 == 0o600
    claw.config_path.symlink_to(real := claw.config_path.rename(claw.home / "dotfile.json"))
    claw.config().edit({"a": 2})
    assert claw.config_path.is_symlink() and json.loads(real.read_text()) == {"a": 2}


def test_a_comment_written_as_a_key_is_saved_with_the_rest(load):
    config = load("{session: {_note: 'old'}}")
    gateway = {"_comment": "behind the proxy", "//": "ask first", "port": 4000}
    after = config.edit({"gateway": gateway, "session._note": "new"})
    saved = pyjson5.decode(config.path.read_text())
    assert saved == {"session": {"_note": "new"}, "gateway": gateway}
    assert after.get("gateway.port") == 4000
