"""Makes providers' hits plain and short, and writes them out for the model."""

import html
import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from email.utils import parsedate_to_datetime
from urllib.parse import urlsplit

from openclaw import Config, ToolResult
from openclaw.services import SearchHit, SearchQuery, WebSearch

LONGEST_TITLE, LONGEST_SNIPPET, LONGEST_URL = 200, 800, 1000
LONGEST_RAW = 8000
FILTERS = ("country", "language", "ui_lang", "freshness", "date_after", "date_before")
_INLINE = "a|abbr|b|code|em|font|i|mark|s|small|span|strong|sub|sup|u"
_BLOCKS = "article|blockquote|body|br|div|h[1-6]|hr|html|li|ol|p|pre|section|table|td|th|tr|ul"
# Not all that stands in angle brackets: `vector<int>` is text.
_MARKUP = (
    (r"<!--.*?(?:-->|\Z)|<(script|style)\b.*?(?:</\1>|\Z)", " "),
    (rf"</?(?:{_INLINE})(?:\s[^<>=]*=[^<>]*)?>", ""),
    (rf"<(?:{_BLOCKS}) ?/?>|</[\w-]+>|<[\w-]+\s[^<>=]*=[^<>]*>", " "),
    (r"!\[[^\[\]]*\]\([^()]*\)|^#{1,6} ", " "),
    (r"\[([^\[\]]*)\]\((?:https?:|/|#)[^()]*\)", r"\1"),
    (r"(?<!\w)\*\*(\w[^*]*)\*\*", r"\1"),
)
_JOINERS = "\u200c\u200d"  # Persian, Indic scripts and emoji need them


def usable(hits: Sequence[SearchHit], query: SearchQuery, config: Config) -> list[SearchHit]:
    kept: dict[str, SearchHit] = {}
    for hit in hits:
        if len(kept) == query.count:
            break
        url = hit.url.strip().replace(" ", "%20")
        if url not in kept and (site := _site(url)) and _is_wanted(site, query):
            kept[url] = SearchHit(
                url=url,
                title=_plain(hit.title, LONGEST_TITLE, config) or site,
                snippet=_plain(hit.snippet, LONGEST_SNIPPET, config),
                published=_day(hit.published),
            )
    return list(kept.values())


def report(provider: WebSearch, query: SearchQuery, hits: Sequence[SearchHit]) -> ToolResult:
    blocks = [_written(number, hit) for number, hit in enumerate(hits, 1)]
    blocks = blocks or ["Nothing was found. Try other words, or fewer filters."]
    if ignored := [n for n in FILTERS if getattr(query, n) and n not in provider.filters]:
        blocks.append(
            f"Not applied, since {provider.name} has no such filter: {', '.join(ignored)}."
        )
    details = {"kind": "results", "provider": provider.name, "query": query.text}
    details_of_hits = {"count": len(hits), "results": [hit.model_dump() for hit in hits]}
    return ToolResult(
        text="\n\n".join(blocks),
        details=details | details_of_hits,
        untrusted="web search results" if hits else "",
    )


def _written(number: int, hit: SearchHit) -> str:
    heading = f"{number}. {hit.title}" + (f" ({hit.published})" if hit.published else "")
    return "\n".join(filter(None, [heading, hit.url, hit.snippet]))


def _site(url: str) -> str | None:
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and url.isprintable() and len(url) <= LONGEST_URL:
            return parts.hostname
    return None


def _is_wanted(site: str, query: SearchQuery) -> bool:
    def is_among(domains: Sequence[str]) -> bool:
        return any(f".{site}".endswith(f".{domain}") for domain in domains)

    return (not query.only or is_among(query.only)) and not is_among(query.without)


def _plain(text: str, longest: int, config: Config) -> str:
    text = config.redact(text)[:LONGEST_RAW]  # first, since half a secret is not recognised
    for pattern, replacement in _MARKUP:
        text = re.sub(pattern, replacement, text, flags=re.I | re.S | re.M)
    text = "".join(filter(_is_visible, " ".join(html.unescape(text).split())))
    return text if len(text) <= longest else f"{text[: longest - 1]}…"


def _is_visible(character: str) -> bool:
    return unicodedata.category(character) not in ("Cc", "Cf", "Co", "Cs") or character in _JOINERS


def _day(written: str) -> str:
    with suppress(ValueError):
        return date.fromisoformat(written[:10]).isoformat()
    with suppress(ValueError, OverflowError):
        return parsedate_to_datetime(written).date().isoformat()
    return ""
