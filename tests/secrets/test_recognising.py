"""What counts as a secret, and where one may come from."""

from urllib.parse import quote, quote_plus

import pytest

from openclaw.kit.completions.providers import PROVIDERS

KEY = "pä ss/w+rd='\"0123"


@pytest.mark.parametrize(
    "spelt",
    [
        quote(KEY),
        quote_plus(KEY),
        quote(quote(KEY, safe="")),
        quote(KEY, safe="").lower(),
        repr(KEY)[1:-1],
        r"p\u00e4 ss\/w+rd='\"0123",
    ],
)
def test_a_secret_is_found_however_it_is_escaped(claw, spelt):
    claw.env["DB_PASSWORD"] = KEY
    assert claw.config().redact(f"<{spelt}> 5% \\n") == "<[redacted]> 5% \\n"


@pytest.mark.parametrize(
    ("name", "value", "text", "hidden"),
    [
        ("AWS_SECRET_ACCESS_KEY", "/Ab1cD2/eF3gH4", "/Ab1cD2/eF3gH4", True),
        ("HOOK", "https://example.test/?a=1&api_key=Ab1cD2eF3", "Ab1cD2eF3", True),
        ("DATABASE_URL", "db://me:Ab1%40cD2eF3@db/x", "Ab1@cD2eF3", True),
        ("TOKEN_FILE", "/usr/share/token", "/usr/share/token", False),
        ("POSTGRES_PASSWORD", "postgres", "psql -U postgres", False),
    ],
)
def test_words_and_paths_stay_readable_and_no_child_gets_any(claw, name, value, text, hidden):
    claw.env[name] = value
    config = claw.config()
    assert config.redact(text) == ("[redacted]" if hidden else text)
    assert name not in config.child_env()


def test_a_child_keeps_its_proxy(claw):
    claw.env["https_proxy"] = "http://me:Ab1cD2eF3@proxy.test"
    assert claw.config().child_env()["https_proxy"] == claw.env["https_proxy"]


def test_the_current_folder_gives_no_credential(claw, monkeypatch):
    names = {name for provider in PROVIDERS.values() for name in provider.variables}
    names |= {"HF_TOKEN", "LM_API_TOKEN", "TELEGRAM_BOT_TOKEN", "GOOGLE_APPLICATION_CREDENTIALS"}
    names |= {"AWS_ACCESS_KEY_ID", "AWS_PROFILE", "AWS_REGION", "OPENAI_API_KEY_2", "FAL_KEY"}
    (claw.home / ".env").write_text("".join(f"{name}=x\n" for name in [*names, "PLAIN"]))
    monkeypatch.chdir(claw.home)
    assert claw.config().env.keys() - claw.env.keys() == {"PLAIN"}
