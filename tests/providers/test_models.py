import json
from importlib.metadata import distribution

import pytest

from openclaw import Model, OpenClawError, Price, hookimpl
from openclaw.kit.completions.providers import PROVIDERS
from openclaw.services import ModelCatalog, ModelSource


async def chain(chat, agent="main", **settings):
    chat.host.reload()
    return await chat.host.service(ModelCatalog).chain(agent, settings)


async def refs(chat, agent="main", **settings):
    return [model.ref for model in await chain(chat, agent, **settings)]


async def test_the_nearest_choice_wins(claw, model_server, run):
    listed = [{"id": name, "reasoning": True} for name in ("main", "spare", "third")]
    claw.set("models.providers.test.models", listed)
    claw.set("agents.defaults.thinkingDefault", "low")
    async with run() as chat:
        key = (await chat.ask("Hi")).session_key
        picked = {"model": "test/spare", "thinking": "medium"}
        await chat.host.store.configure_session(key, "main", picked)
        await chat.ask("Hi")
        await chat.ask("Hi", model="third", thinking="high")
    sent = [(r.json["model"], r.json["reasoning_effort"]) for r in model_server.requests]
    assert sent == [("main", "low"), ("spare", "medium"), ("third", "high")]


async def test_only_a_model_that_lists_fallbacks_has_any(claw, run):
    claw.set("agents.defaults.model", {"primary": "a/1", "fallbacks": ["a/2", "a/1", "typo"]})
    models = {
        "plain": None,
        "fixed": "b/1",
        "own": {"primary": "b/1", "fallbacks": ["openrouter/x/y:free"]},
        "strict": {"fallbacks": []},
    }
    claw.set("agents.entries", {k: {"model": v} if v else {} for k, v in models.items()})
    async with run() as chat:
        assert await refs(chat, "plain") == ["a/1", "a/2"]
        assert await refs(chat, "fixed") == ["b/1"]
        assert await refs(chat, "own") == ["b/1", "openrouter/x/y:free"]
        assert await refs(chat, "strict") == ["a/1"]
        assert await refs(chat, "plain", model="Z.AI/glm-5") == ["zai/glm-5"]


async def test_picks_follow_aliases_and_the_policy(claw, model_server, run):
    claw.set("agents.defaults.models", {"test/spare": {"alias": "Cheap"}})
    claw.set("agents.defaults.modelPolicy.allow", ["cheap", "groq/*", "antropic/*"])
    async with run() as chat:
        catalog = chat.host.service(ModelCatalog)
        for name, ref in {"cheap": "test/spare", "main": "test/main", "groq/x": "groq/x"}.items():
            assert (await catalog.resolve(name, "main")).ref == ref
        wrong = {"xai/x": "modelPolicy.allow", "chep": '"Cheap"', "antropic/x": '"anthropic"'}
        for name, hint in wrong.items():
            with pytest.raises(OpenClawError, match=hint):
                await catalog.resolve(name, "main")
        assert "not allowed" in (await chat.ask("Hi", model="test/third")).reply.text
        assert await refs(chat, model="test/third") == ["test/main"]
        assert [model.ref for model in await catalog.models("main")] == ["test/main", "test/spare"]

        claw.set("models.mode", "replace")
        chat.host.reload()
        with pytest.raises(OpenClawError, match="replace"):
            await catalog.resolve("groq/x", "main")
    assert model_server.requests == []


async def test_the_configuration_describes_a_model(claw, run):
    listed = {"id": "m", "contextWindow": 32768, "contextTokens": 8192, "maxTokens": 99}
    listed |= {
        "cost": {"input": 2, "output": 8, "cacheRead": 1},
        "compat": {"supportsTools": False},
    }
    section = {"baseUrl": "http://127.0.0.1:1/v1", "timeoutSeconds": 600, "models": [listed]}
    params = {"topP": 0.9, "maxTokens": 50, "thinking": "low", "cacheRetention": "long"}
    params |= {"fastMode": True, "extra_body": {"seed": 1}}
    claw.set("models.providers.home", section)
    claw.set("agents.defaults.params", {"temperature": 0, "topP": 0.1})
    claw.set("agents.defaults.models", {"home/m": {"params": params}})
    async with run() as chat:
        assert await chain(chat) == [
            Model(
                provider="home",
                id="m",
                api="openai-completions",
                base_url="http://127.0.0.1:1/v1",
                context_window=8192,
                max_tokens=50,
                images=False,
                price=Price(input=2, output=8, cache_read=1, cache_write=2),
                thinking="low",
                idle_timeout=600,
                params={"temperature": 0, "top_p": 0.9, "seed": 1},
                compat={"supportsTools": False, "cacheRetention": "long"},
            )
        ]
    assert [problem for problem in claw.config().check() if problem.level != "note"] == []


class Downloaded(ModelSource):
    async def find(self, provider, model_id):
        return await self.default() if provider == "here" else None

    async def default(self):
        return Model(provider="here", id="tiny", context_window=2048)


async def test_with_no_configuration_a_key_decides_and_then_a_source(claw, run):
    class Local:
        @hookimpl
        async def lifespan(self):
            yield Downloaded()

    async with run() as chat:
        said = (await chat.ask("Hi")).reply.text
    assert "ANTHROPIC_API_KEY" in said and "openclaw local pull" in said and "\n" not in said
    async with run(here=Local) as chat:
        assert await chain(chat) == [await Downloaded().default()]
        (claw.state / ".env").write_text("GEMINI_API_KEY=key\nANTHROPIC_API_KEY=\n")
        assert await refs(chat) == [f"google/{PROVIDERS['google'].default_model}"]


async def test_facts_come_from_litellms_table(run):
    file = distribution("litellm").locate_file(
        "litellm/model_prices_and_context_window_backup.json"
    )
    table = json.loads(file.read_bytes())
    async with run() as chat:
        catalog = chat.host.service(ModelCatalog)
        for name, provider in PROVIDERS.items():
            if provider.default_model in (None, "auto"):  # OpenRouter's choice has no one price
                continue
            entry = table.get(f"{provider.route}/{provider.default_model}")
            entry = entry or table[provider.default_model]
            model = await catalog.resolve(f"{name}/{provider.default_model}", "main")
            assert entry["supports_function_calling"]
            assert model.context_window == entry["max_input_tokens"]
            assert model.price.output == pytest.approx(entry["output_cost_per_token"] * 1e6)
            assert model.images == entry.get("supports_vision", False)
        claude = PROVIDERS["anthropic"].default_model
        assert (await catalog.resolve(claude, "main")).provider == "anthropic"
        assert (await catalog.resolve(f"groq/{claude}", "main")).price is None
