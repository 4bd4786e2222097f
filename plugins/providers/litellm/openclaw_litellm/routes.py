"""Which of litellm's routes a model takes."""

from openclaw import Model, ModelError
from openclaw.errors import did_you_mean
from openclaw.kit.completions import WireOptions
from openclaw.kit.completions.providers import PROVIDERS

from .table import Table, usual_route

_BY_API = {
    "anthropic-messages": "anthropic",
    "azure-openai-responses": "azure/responses",
    "bedrock-converse-stream": "bedrock/converse",
    "google-generative-ai": "gemini",
    "google-vertex": "vertex_ai",
    "ollama": "ollama_chat",
    "openai-completions": "openai",
    "openai-responses": "openai/responses",
}
_NEED_A_SIGN_IN = (
    "chatgpt", "github-copilot", "github_copilot", "google-antigravity", "google-gemini-cli",
    "openai-codex", "openai-codex-responses", "qwen-portal",
)  # fmt: skip


async def route_for(model: Model, table: Table) -> str | None:
    """None for an `api` that may be another plugin's."""
    section = f"models.providers.{model.provider}"
    if (model.api or model.provider) in _NEED_A_SIGN_IN:
        raise ModelError(
            f"{model.provider} needs a sign-in, and only API keys are supported. "
            "Choose another model: openclaw models set",
            kind="invalid",
        )
    if not model.api:
        if await table.knows_provider(model.provider):
            return usual_route(model.provider)
        raise ModelError(
            f'no provider is called "{model.provider}".'
            f"{did_you_mean(model.provider, list(PROVIDERS))} "
            f"Correct the model's name, or set {section}.baseUrl",
            kind="invalid",
        )
    route = _BY_API.get(model.api)
    if route is None and (hint := did_you_mean(model.api, list(_BY_API))):
        message = f'no plugin speaks the api "{model.api}".{hint} Correct {section}.api'
        raise ModelError(message, kind="invalid")
    if route is None or model.base_url or route.split("/")[0] == usual_route(model.provider):
        return route
    if await table.knows_provider(model.provider):
        return usual_route(model.provider)
    # The route's own address is another provider's, which must not get this one's key.
    raise ModelError(f"{section} has no address. Set its baseUrl", kind="invalid")


def is_claude(route: str, model: Model) -> bool:
    """Or a model that is served in Anthropic's format."""
    hosted = route.startswith(("bedrock", "vertex_ai")) and "claude" in model.id
    return route == "anthropic" or hosted


def wire_options(route: str, model: Model) -> WireOptions:
    claude = is_claude(route, model)
    return WireOptions(
        cache_markers=claude or (route == "openrouter" and model.id.startswith("anthropic/")),
        images_in_results=claude,
        reader="litellm",
    )
