import time
from email.utils import formatdate

import pytest

from openclaw import Model, ModelRequest
from openclaw.kit.completions import classify

KEY = "sk-very-secret-0123"
REQUEST = ModelRequest(model=Model(provider="acme", id="m"), history=(), api_key=KEY)


@pytest.mark.parametrize(
    ("status", "error", "kind", "remedy"),
    [
        (401, f"Incorrect API key provided: {KEY}", "auth", "openclaw models status"),
        (400, "API key not valid. Please pass a valid API key.", "auth", "key for acme"),
        (402, "Insufficient Balance", "billing", "Add credit"),
        (429, {"message": "Check your plan", "code": "insufficient_quota"}, "billing", "credit"),
        (400, "Your credit balance is too low", "billing", "Add credit"),
        (429, "Too many tokens, please wait", "rate_limit", "Wait"),
        (413, "Request too large on tokens per minute", "rate_limit", "Wait"),
        (None, {"message": "Slow down", "code": 429}, "rate_limit", "HTTP 429"),
        (429, "The engine is currently overloaded", "unavailable", "fallback"),
        (529, "", "unavailable", "fallback"),
        (None, "Something broke", "unavailable", "fallback"),
        (500, "context deadline exceeded", "unavailable", "fallback"),
        (400, "This model's maximum context length is 8192 tokens", "overflow", "/compact"),
        (400, "prompt is too long: 210000 tokens > 200000 maximum", "overflow", "/compact"),
        (500, "the request exceeds the available context size", "overflow", "/compact"),
        (400, "The count (9) exceeds the maximum number of tokens allowed", "overflow", "/new"),
        (400, "gemma:2b does not support tools", "invalid", "compat.supportsTools"),
        (404, "No endpoints found that support tool use", "invalid", "compat.supportsTools"),
        (404, "The model `m` does not exist", "invalid", "models.providers.acme.baseUrl"),
        (400, "temperature must be at most 1", "invalid", "params"),
    ],
)
def test_a_refusal_has_its_kind_and_a_remedy_but_not_the_key(status, error, kind, remedy):
    failure = classify(REQUEST, status, {"error": error})
    assert failure.kind == kind
    assert remedy in str(failure)
    assert KEY not in str(failure)


def test_a_page_of_html_becomes_one_short_line():
    page = "<html>\n<title>502 Bad\nGateway</title>" + "<p>x</p>\n" * 9000
    assert "(HTTP 502: 502 Bad Gateway)" in str(classify(REQUEST, 502, page))
    assert len(str(classify(REQUEST, 500, "x" * 9000))) < 500


@pytest.mark.parametrize(
    ("headers", "body", "seconds"),
    [
        ({"Retry-After": "7"}, "", 7),
        ({"retry-after": "1", "retry-after-ms": "250"}, "", 0.25),
        ({"Retry-After": formatdate(0, usegmt=True)}, "", 0),
        ({"Retry-After": "-5"}, "", 0),
        ({"Retry-After": "soon"}, "", None),
        ({"Retry-After": "inf"}, "", None),
        ({}, '{"error": {"details": [{"retryDelay": "23s"}]}}', 23),
    ],
)
def test_retry_after(headers, body, seconds):
    assert classify(REQUEST, 429, body, headers).retry_after == seconds


def test_retry_after_as_a_date():
    tomorrow = {"Retry-After": formatdate(time.time() + 86400, usegmt=True)}
    assert classify(REQUEST, 429, "", tomorrow).retry_after == pytest.approx(86400, rel=0.01)
