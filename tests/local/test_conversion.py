"""llama.cpp must get from a converted file what the checkpoint itself computes."""

import json

import pytest

LLAMA3 = {
    "rope_type": "llama3",
    "factor": 8,
    "low_freq_factor": 1,
    "high_freq_factor": 4,
    "original_max_position_embeddings": 32,
}


def expected_odds(weights, tokens, slowing):
    """Log probabilities of the next token, by Llama's definition."""
    import numpy as np

    def norm(x, name):
        return x / np.sqrt((x * x).mean(-1, keepdims=True) + 1e-5) * weights[name]

    def heads(x, name):
        split = (x @ weights[name].T).reshape(len(x), -1, 16).transpose(1, 0, 2)
        return split.repeat(4 // len(split), axis=0)

    def rotated(x):
        angles = np.outer(range(len(tokens)), 10_000 ** -(np.arange(8) / 8) / slowing)
        turned = (x[..., :8] + 1j * x[..., 8:]) * np.exp(1j * angles)
        return np.concatenate([turned.real, turned.imag], -1)

    x = weights["model.embed_tokens"][tokens]
    for layer in ("model.layers.0", "model.layers.1"):
        seen = norm(x, f"{layer}.input_layernorm")
        q, k, v = (heads(seen, f"{layer}.self_attn.{name}_proj") for name in "qkv")
        attention = np.tril(np.exp(rotated(q) @ rotated(k).transpose(0, 2, 1) / 4))
        mixed = (attention / attention.sum(-1, keepdims=True) @ v).transpose(1, 0, 2)
        x = x + mixed.reshape(x.shape) @ weights[f"{layer}.self_attn.o_proj"].T
        seen = norm(x, f"{layer}.post_attention_layernorm")
        gate, up = (seen @ weights[f"{layer}.mlp.{name}_proj"].T for name in ("gate", "up"))
        x = x + (gate / (1 + np.exp(-gate)) * up) @ weights[f"{layer}.mlp.down_proj"].T
    logits = norm(x[-1], "model.norm") @ weights["lm_head"].T
    return logits - np.log(np.exp(logits).sum())


@pytest.mark.parametrize(
    ("scaling", "slowing"),
    [
        (None, 1),
        ({"type": "linear", "factor": 4}, 4),
        # Of waves 6, 20, 63... tokens long, the first is kept, the second blended, the rest slowed.
        (LLAMA3, [1, 3.307, 8, 8, 8, 8, 8, 8]),
    ],
)
async def test_a_converted_model_predicts_as_its_checkpoint_does(
    claw, hub, checkpoint, local, llama, scaling, slowing
):
    hub.repositories["acme/tiny"] = checkpoint.files(rope_scaling=scaling)
    file = json.loads(local("pull", "acme/tiny:F16", "--json"))["path"]
    text = "Lobsters keep growing for as long as they live."
    async with llama.serving(file) as running:
        await running.ask("hi")
        answer = await llama.post("/completion", prompt=text, n_predict=1, n_probs=5)
    likeliest = answer.json()["completion_probabilities"][0]["top_logprobs"]
    odds = expected_odds(checkpoint.weights, list(text.encode()), slowing)
    assert [one["logprob"] for one in likeliest] == pytest.approx(
        [odds[one["id"]] for one in likeliest], abs=0.05
    )
    assert likeliest[0]["id"] == odds.argmax()
    assert [f.name for f in (claw.state / "python/models").rglob("model.*")] == ["model.gguf"]
