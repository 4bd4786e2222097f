import random
import subprocess

import pytest


@pytest.fixture
def parsing(module_of):
    return module_of("exec-policy", "parsing")


@pytest.mark.parametrize(
    ("command", "stages"),
    [
        ("ls", [["ls"]]),
        (" git  show HEAD~1 -n5\n", [["git", "show", "HEAD~1", "-n5"]]),
        ("""a 'b; $c' "d\\n e"f '' 日本""", [["a", "b; $c", "d\\n ef", "", "日本"]]),
        ("a x=1|b | c 3", [["a", "x=1"], ["b"], ["c", "3"]]),
    ],
)
def test_literal_words_and_pipes_are_proven(parsing, command, stages):
    assert parsing.pipeline(command) == stages


def test_all_else_is_not(parsing):
    reasons = {
        "chains": ["a; b", "a && b", "a || b", "a & b", "a &", "a\nb", "a |& b"],
        "redirects": ["a > f", "a < f", "a 2>&1", "a <<< x", "a | b >> f", "a <<E\nx\nE"],
        "expan": [
            "a $X", 'a "$X"', "a `b`", 'a "$(b)"', "a <(b)", "a $((1))", "a $'\\x41'", "a *",
            "a x?", "a [x]", "a {x,y}", "a {1..3}", "a ~", "a x=~", "a x\\ y", "$X", 'a "`b`"',
        ],
        "variable": ["X=1 a", "X=1", "export X=1"],
        "syntax": ["(a)", "{ a; }", "! a", "if a; then b; fi", "f() { a; }", "[[ x ]]"],
        "comment": ["a # b"],
        "parse": ["", "a 'b", "a |", "a b\\\nc", "a\\\nb"],
        "control": ["a\rb", "a\x0bb", "a \0", "a \ud800"],
        "longer": ["a " * 5000],
    }  # fmt: skip
    for reason, commands in reasons.items():
        for command in commands:
            with pytest.raises(parsing.Unproven, match=reason):
                parsing.pipeline(command)


def test_bash_passes_exactly_the_words_that_were_proven(parsing, tmp_path):
    (tmp_path / "a").touch()  # for a glob to find
    files = set(tmp_path.iterdir())
    pieces = [*"ab1=:~-+%@^,./é \t'\"\\$*?#!{}[]&;<>()`\n\u00a0\u2028", " ", " ", "'$a *'", '"a b"']
    pieces += ['"\\n"', "''", '""', "a=", "==", "=~", "\\\n", "0x", "-1", "2#1", "'\n'", '"\n"']
    chance, proven = random.Random(4), {}
    for _ in range(10_000):
        command = "show " + "".join(chance.choices(pieces, k=chance.randint(1, 7)))
        try:
            proven[command] = parsing.pipeline(command)[0][1:]
        except parsing.Unproven:
            continue
    assert len(proven) > 500
    script = r"""show() { for word; do printf '%s\1' "$word"; done; }
    while IFS= read -r -d '' line; do eval "$line"; printf '\2'; done"""
    heard = subprocess.run(
        ["bash", "-c", script],
        input="".join(f"{command}\0" for command in proven).encode(),
        capture_output=True,
        cwd=tmp_path,
        check=True,
    )
    passed = [line.split("\1")[:-1] for line in heard.stdout.decode().split("\2")[:-1]]
    assert dict(zip(proven, passed, strict=True)) == proven
    assert heard.stderr == b"" and set(tmp_path.iterdir()) == files


def test_a_safe_bin_is_kept_to_its_input(parsing, module_of):
    require_stdin_only = module_of("exec-policy", "safe_bins").require_stdin_only
    fine = ["head -5", "tail -n 3", "cut -d/ -f2", "cut -sd , --fields=1", "tr -d a-z", "wc -lw"]
    for name, *words in map(str.split, [*fine, "grep -ie x", "sort -rnk2", "uniq --count"]):
        require_stdin_only(name, words)
    reads_or_writes = [
        "head f", "head -n1 f", "head -n 1 f", "head -- f", "tail -f", "tail +2", "uniq - out",
        "wc --files0-from=f", "wc --files0=f", "wc -l f", "tr a b c", "cut -f1 f", "grep x",
        "grep -e x f", "grep -f f", "grep -ire x", "sort -o f", "sort -ro f",
        "sort --compress-program=sh", "head --line 1",
    ]  # fmt: skip
    for name, *words in map(str.split, reads_or_writes):
        with pytest.raises(parsing.Unproven, match=name):
            require_stdin_only(name, words)
