"""SKILL.md as people write it."""

import codecs
import os

import pytest

from openclaw.services import SkillLoader, SkillNeeds

PLAIN = "---\nname: tides\ndescription: Tide tables\n---\nSteps.\n"
CHINESE = "查询潮汐时间，并且提醒用户什么时候可以出海钓鱼或者去海边散步"
ODD = {
    "bom": codecs.BOM_UTF8 + PLAIN.encode(),
    "crlf": PLAIN.replace("\n", "\r\n"),
    "cr": PLAIN.replace("\n", "\r"),
    "utf16": PLAIN.encode("utf-16"),
    "blank lines": f"\n\n{PLAIN}",
    "spaces": PLAIN.replace("\n", "  \n"),
    "quotes": "---\n'name': 'tides' # short\ndescription: \"Tide\\ttables\"\n---\n",
    "folded": "---\nname: tides\ndescription: >-\n  Tide\n  tables\n---\n",
    "wrapped": "---\nName:tides\ndescription: Tide\ntables\ntags: [a\n...\n",
    "indented": "---\n  name: tides\n  description: Tide tables\n---\n",
    "pasted": '---\nname:\xa0tides\ndescription:\xa0"Tide tables"\n---\n',
    "json": '---\n{"name": "tides", "description": "Tide tables"}\n---\n',
}
MENDED = {
    "preamble": (f"<!-- made by a tool -->\n\n{PLAIN}", "starts on line 3"),
    "unclosed": ("---\nname: tides\ndescription: Tide tables\n\nSteps.", "no closing line"),
    "unopened": (PLAIN.removeprefix("---\n"), "no opening line"),
    "bad byte": (codecs.BOM_UTF8 + PLAIN.encode() + b"\xff", "Save it as UTF-8"),
    "nul": (PLAIN.replace("Tide", "Ti\0de"), "Save it as UTF-8"),
    "needs": (PLAIN.replace("name", "requires:\n  bins: [a]\nname"), "under metadata.openclaw"),
    "bad flag": (PLAIN.replace("name", "user-invocable: maybe\nname"), "true or false"),
    "no tool": (PLAIN.replace("name", "command-dispatch: tool\nname"), "name a command-tool"),
}
NEEDS = SkillNeeds(os=("darwin",), bins=("a", "b"), env=("KEY",))
METADATA = [
    '{"%s": {"os": ["darwin"], "requires": {"bins": ["a", "b"], "env": ["KEY"]}}}',
    '\n  {\n    %s: { // why\n os: ["macos"], requires: {bins: ["a", "b",], env: "KEY",},},\n  }',
    '{\n%s: {os: "darwin",\nrequires: {bins: "a, b", env: [{name: "KEY"}]}}\n}',
    "\n  %s:\n    os: [darwin]\n    requires:\n      bins:\n      - a\n      - b\n      env: KEY",
    "\n\xa0%s:\n\xa0\xa0requires: {os: [darwin], bins: [a, b], env: [KEY]}",
    "\n\t%s:\n\t\tos: darwin\n\t\trequires: {bins: [a, b], env: [KEY]}",
    """'{"%s": {"os": ["darwin"], "requires": {"bins": ["a", "b"], "env": ["KEY"]}}}'""",
]


@pytest.fixture
def read(claw):
    """Loads files, each in a folder of its key's name."""

    async def load(files):
        for folder, content in files.items():
            claw.write(f"skills/{folder}/SKILL.md", content)
        async with claw.run(serve=None) as running:
            found = await running.host.service(SkillLoader).load("main")
        return {skill.path.parent.name: skill for skill in found if not skill.bundled}

    return load


def with_metadata(metadata):
    return f"---\nmetadata: {metadata}\nname: tides\ndescription: Tide tables\n---\n"


async def test_other_ways_to_save_it_give_the_same_skill(read):
    found = await read(ODD)
    facts = {name: (s.name, s.description, s.warnings) for name, s in found.items()}
    assert facts == dict.fromkeys(ODD, ("tides", "Tide tables", ()))


async def test_what_is_guessed_comes_with_a_remedy(read):
    found = await read({name: content for name, (content, _) in MENDED.items()})
    for name, (_, remedy) in MENDED.items():
        assert (found[name].name, found[name].description) == ("tides", "Tide tables"), name
        assert remedy in found[name].warnings[0]


async def test_descriptions_that_are_not_valid_yaml_or_not_there(read, text):
    written = ["Use when: C# fails #1", "`x` first", '"Quoted" and more', "[beta] @all", "*bold*"]
    files = {f"s{n}": text("x", description) for n, description in enumerate(written)}
    files["gbk"] = text("x", CHINESE).encode("gbk")
    files["nameless"] = "---\ndescription: Only this\n---\n"
    files["bare"] = "# Title\n\nFirst words\ngo on.\n\n---\n\nMore.\n\n---\n"
    found = await read(files)
    assert [found[f"s{n}"].description for n in range(len(written))] == written
    assert found["gbk"].description == CHINESE
    assert (found["nameless"].name, found["nameless"].warnings) == ("nameless", ())
    assert (found["bare"].name, found["bare"].description) == ("bare", "First words go on.")


async def test_every_namespace_and_notation_gives_the_same_needs(read):
    files = {
        f"{namespace}{n}": with_metadata(form % namespace)
        for namespace in ("openclaw", "clawdbot", "moltbot", "clawdis")
        for n, form in enumerate(METADATA)
    }
    found = {name: (s.name, s.needs, s.warnings) for name, s in (await read(files)).items()}
    assert found == dict.fromkeys(files, ("tides", NEEDS, ()))


async def test_broken_metadata_is_reported_and_bombs_are_bounded(read, tmp_path):
    laughs = "".join(f"\n  a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]" for n in range(40))
    cases = {
        "unclosed": ('{"openclaw": {"requires": {"bins": ["a"]}', "metadata is ignored"),
        "list": ("[1]", "metadata is ignored"),
        "shape": ("{openclaw: {requires: [a]}}", "requires is ignored"),
        "misplaced": ("{requires: {bins: [a]}}", "Move it under metadata.openclaw"),
        "laughs": (f"\n  a0: &a0 x{laughs}\n  openclaw: {{os: *a40, install: *a40}}", "some of os"),
        "cycle": ("&a {openclaw: *a, os: [*a]}", "recursive"),
        "deep": ("\n " + "- " * 3000, "nested too deeply"),
        "long": ("x" * 20_000, "longer than"),
        "tag": (f"!!python/object/apply:os.mkdir [{tmp_path}/ran]", "metadata is ignored"),
    }
    found = await read({name: with_metadata(metadata) for name, (metadata, _) in cases.items()})
    for name, (_, said) in cases.items():
        assert found[name].description == "Tide tables" and said in found[name].warnings[0], name
    assert not (tmp_path / "ran").exists()


async def test_what_cannot_load_is_listed_with_its_reason(claw, read):
    root, private = claw.workspace / "skills", claw.write("MEMORY.md", "Private.")
    for name in ("pipe", "dangling", "leak", "group"):
        (root / name).mkdir(parents=True)
    os.mkfifo(root / "pipe/SKILL.md")
    (root / "dangling/SKILL.md").symlink_to("nowhere")
    (root / "leak/SKILL.md").symlink_to(private)
    (root / "circle").symlink_to("circle")
    (root / "group/back").symlink_to(root)
    files = {"empty": "", "huge": PLAIN + "x" * 256_000, "page": "<!DOCTYPE html><p>Sign in"}
    found = await read(files | {"zip": b"PK\x03\x04\0\0\0\x08" + bytes(range(200))})
    reasons = {"empty": "no text", "huge": "over 256 kB", "page": "raw file", "zip": "not text"}
    reasons |= {"pipe": "regular file", "dangling": "link", "leak": "link", "circle": "link"}
    assert found.keys() == reasons.keys()
    for name, reason in reasons.items():
        assert found[name].name == name and reason in found[name].error
