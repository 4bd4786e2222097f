import hashlib
import json
import os
from pathlib import Path

import numpy as np
import pytest

from openclaw import OpenClawError
from openclaw.services import Reranker, RetrievalModel
from openclaw.testing import LoopbackServer, Response


@pytest.fixture(autouse=True)
def notes(claw):
    claw.write("memory/garage.md", "The car is parked in bay seven.")
    claw.write("memory/pets.md", "The cat eats at noon.")


def embedding_server(request):
    if request.json["model"] == "retired":
        return Response({"error": {"message": "No such model"}}, 404)
    vectors = [
        [("car" in t or "vehicle" in t) * 1.0, ("cat" in t) * 1.0, 0.3]
        for t in request.json["input"]
    ]
    if request.path == "/api/embed":
        return Response({"embeddings": vectors, "prompt_eval_count": 1})
    data = [{"object": "embedding", "index": n, "embedding": v} for n, v in enumerate(vectors)]
    usage = {"prompt_tokens": 1, "total_tokens": 1}
    return Response({"object": "list", "model": "m", "data": data[::-1], "usage": usage})


@pytest.mark.slow
async def test_litellm_embeds_and_keeps_keys_at_their_address(claw, index, paths, search):
    claw.env["OPENAI_API_KEY"] = "sk-for-openai-alone"
    with LoopbackServer(embedding_server) as server:
        base = f"{server.url}/v1"
        claw.set("models.providers.mine", {"baseUrl": base, "apiKey": "sk-of-mine", "models": []})
        remote = {"baseUrl": base, "apiKey": "sk-remote-key", "headers": {"X-Team": "a"}}
        async with claw.run() as running:
            for settings, path, model, key in [
                ({"provider": "mine", "model": "m"}, "/v1/embeddings", "m", "Bearer sk-of-mine"),
                (
                    {"provider": "openai", "remote": {"baseUrl": base}},
                    "/v1/embeddings",
                    "text-embedding-3-small",
                    "Bearer none",
                ),
                (
                    {"provider": "ollama", "remote": {"baseUrl": base}},
                    "/api/embed",
                    "nomic-embed-text",
                    None,
                ),
                (
                    {"model": "org/m", "remote": remote},
                    "/v1/embeddings",
                    "org/m",
                    "Bearer sk-remote-key",
                ),
            ]:
                claw.set("memory.search", settings)
                running.host.reload()
                await index(running)
                assert await paths(running, "vehicle") == ["memory/garage.md"]
                sent = [request for request in server.requests if "embed" in request.path][-1]
                assert (sent.path, sent.json["model"]) == (path, model)
                assert sent.headers.get("authorization") == key
            assert sent.headers["x-team"] == "a"
            claw.set("memory.search.model", "retired")
            running.host.reload()
            result = await search(running, "bay")
    assert "bay seven" in result.text
    assert "HTTP 404" in result.text and "No such model" in result.text


def tiny_bert():
    """The files of a BERT with no layers, in which `car` and `vehicle` mean the same."""
    tokenizers = pytest.importorskip("tokenizers", reason="needs the extra `embeddings`")
    meanings = {"[UNK]": 0, "car": 1, "vehicle": 1, "cat": 2}
    vocabulary = {word: n for n, word in enumerate(meanings)}
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordLevel(vocabulary, "[UNK]"))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    weights = {
        "word_embeddings.weight": np.diag([1e-9, 1, 1, 1, 1, 1, 1, 1])[[*meanings.values()]],
        "position_embeddings.weight": np.zeros((64, 8)),
        "token_type_embeddings.weight": np.zeros((2, 8)),
        "LayerNorm.weight": np.ones(8),
        "LayerNorm.bias": np.zeros(8),
    }
    header, body = {}, b""
    for name, array in weights.items():
        start, body = len(body), body + array.astype("<f4").tobytes()
        facts = {"dtype": "F32", "shape": array.shape, "data_offsets": [start, len(body)]}
        header[f"embeddings.{name}"] = facts
    head = json.dumps(header).encode()
    config = {"model_type": "bert", "hidden_act": "gelu", "num_hidden_layers": 0}
    config |= {"max_position_embeddings": 64, "layer_norm_eps": 1e-12}
    return {
        "config.json": json.dumps(config).encode(),
        "tokenizer.json": tokenizer.to_str().encode(),
        "model.safetensors": len(head).to_bytes(8, "little") + head + body,
    }


async def test_a_local_model_is_downloaded_only_when_asked_for(claw, index, search, paths):
    files = tiny_bert()

    def hub(request):
        facts = {"X-Repo-Commit": "a" * 40}
        if not request.path.startswith("/org/tiny/"):
            return Response({}, 404, {"X-Error-Code": "RepoNotFound"})
        if not (
            body := files.get(request.path.rpartition("/main/")[2].rpartition("a" * 40 + "/")[2])
        ):
            return Response({}, 404, facts | {"X-Error-Code": "EntryNotFound"})
        return Response(body, 200, facts | {"ETag": hashlib.sha256(body).hexdigest()})

    claw.set("memory.search", {"provider": "local", "model": "org/tiny"})
    claw.set("plugins.entries.memory-core.config.reranker", "none")
    with LoopbackServer(hub) as server:
        claw.env["HF_ENDPOINT"] = server.url
        async with claw.run() as running:
            result = await search(running, "bay")
            assert "bay seven" in result.text and "Run: openclaw memory index" in result.text
            assert server.requests == []
            await index(running)
            assert await paths(running, "vehicle") == ["memory/garage.md"]
            claw.set("memory.search.model", "org/misspelt")
            running.host.reload()
            with pytest.raises(OpenClawError, match="org/misspelt could not be downloaded"):
                await index(running)


async def test_a_folder_that_is_no_usable_model_is_named(claw, index):
    for name, content in (tiny_bert() | {"config.json": '{"model_type": "t5"}'}).items():
        folder = claw.write(f"t5/{name}", content).parent
    for model, said in [(folder, "it is a t5 model"), (folder.parent, "has no config.json")]:
        claw.set("memory.search", {"provider": "local", "model": str(model)})
        async with claw.run() as running:
            with pytest.raises(OpenClawError, match=said):
                await index(running)


@pytest.mark.opt_in
async def test_the_real_local_models(claw, index, paths):
    claw.write("memory/trip.md", "Flight to Lisbon leaves on Friday at 9.")
    claw.env |= {"HF_HOME": str(Path.home() / ".cache/huggingface")}
    claw.env |= {name: value for name, value in os.environ.items() if name.startswith("HF_")}
    for model, query in [("", "plane to Portugal"), ("multilingual", "去葡萄牙的飞机")]:
        claw.set("memory.search", {"provider": "local", "model": model})
        async with claw.run() as running:
            await index(running)
            assert await paths(running, query) == ["memory/trip.md"]
            assert await paths(running, "quarterly tax deadline") == []
            [reranker] = running.host.services(Reranker)
            chosen = await reranker.choose(RetrievalModel(provider="local"))
            texts = ["Berlin has 3.5 million inhabitants.", "Berlin is known for its museums."]
            right, wrong = await reranker.rerank(chosen, "How many people live in Berlin?", texts)
            assert right > 0.9 > 0.1 > wrong
            assert await reranker.rerank(chosen, "柏林有多少人", texts) is None
