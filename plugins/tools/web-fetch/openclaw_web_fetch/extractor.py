"""A program of its own: from HTML to its title and readable text, as JSON on stdin and stdout."""

import json
import re
import resource
import sys
from contextlib import suppress
from typing import Any
from urllib.parse import urljoin

import lxml.html  # type: ignore[import-untyped]
import trafilatura
from bs4 import BeautifulSoup
from markdownify import MarkdownConverter

LIMITS = {resource.RLIMIT_AS: 1024**3, resource.RLIMIT_CPU: 60, resource.RLIMIT_CORE: 0}
DEEPEST_CALLS = 10_000
SHORTEST_ARTICLE = 500
LONGEST_TITLE = 300
UNSEEN = (
    "//script | //style | //template | //svg | //iframe | //select | //comment()"
    " | //body//*[@hidden and @hidden != 'until-found']"
    " | //body//*[contains(translate(@style, ' ', ''), 'display:none')]"
)
SURROUNDINGS = (
    "//head | //nav | //footer | //body//*[@role = 'navigation' or @role = 'contentinfo']"
    " | //aside[not(ancestor::article)]"
)
LAYOUT_TABLES = "//table[.//table or .//h1 or .//h2 or .//pre or count(.//td | .//th) = 1]"
DECORATION = ("a", "b", "code", "del", "em", "i", "s", "strong")


def extract(html: str, url: str, mode: str) -> dict[str, str]:
    parser = lxml.html.HTMLParser(encoding="utf-8", huge_tree=True)
    page = lxml.etree.fromstring(html.encode(errors="replace"), parser)
    if any("depth" in error.message for error in parser.error_log.filter_from_fatals()):
        raise RecursionError  # the parser has silently left the rest out
    if page is None:
        return {"title": "", "text": ""}
    title = " ".join((page.findtext("head/title") or "").split())[:LONGEST_TITLE]
    _resolve_links(page, url)
    _drop(page, UNSEEN)
    article = trafilatura.extract(
        lxml.html.tostring(page, encoding="unicode"),
        output_format="markdown" if mode == "markdown" else "txt",
        include_links=mode == "markdown",
        favor_recall=True,
    )
    _drop(page, SURROUNDINGS)
    text = article if article and _is_faithful(article, page) else _whole(page, mode)
    return {"title": title, "text": re.sub(r"\n{3,}", "\n\n", text).strip()}


def _is_faithful(article: str, page: Any) -> bool:
    """Where there is no article, trafilatura drops content, or gives links as bare words."""
    prose = _length("".join(page.xpath("//text()[not(ancestor::a)]")))
    return max(SHORTEST_ARTICLE, prose * 2 / 3) <= _length(article) <= prose * 3 / 2


def _resolve_links(page: Any, url: str) -> None:
    with suppress(ValueError):
        url = urljoin(url, page.xpath("string(//base/@href)"))
    for link in page.xpath("//a[@href]"):
        with suppress(ValueError):
            written = link.attrib.pop("href").strip()
            if not written.lower().startswith(("#", "javascript:", "data:")):
                link.set("href", urljoin(url, written))


def _drop(page: Any, path: str) -> None:
    for element in page.xpath(path):
        if element.getparent() is not None:
            element.drop_tree()


def _length(text: str) -> int:
    return len("".join(re.sub(r"\]\([^\s()]*\)", "", text).split()))


def _whole(page: Any, mode: str) -> str:
    for layout in page.xpath(LAYOUT_TABLES):
        for part in layout.xpath(". | ./* | ./*/tr | ./tr/* | ./*/tr/*"):
            part.tag = "div"
    if mode == "text":
        for heading in page.xpath("//h1 | //h2 | //h3 | //h4 | //h5 | //h6"):
            heading.tag = "p"
    converter = MarkdownConverter(
        heading_style="atx",
        bullets="-",
        escape_asterisks=False,
        escape_underscores=False,
        table_infer_header=True,
        strip=["img", *(DECORATION if mode == "text" else ())],
    )
    soup = BeautifulSoup(lxml.html.tostring(page, encoding="unicode"), "html.parser")
    return str(converter.convert_soup(soup))


if __name__ == "__main__":
    for kind, most in LIMITS.items():
        with suppress(ValueError, OSError):  # it is lower already, or macOS does not take it
            resource.setrlimit(kind, (most, most))
    sys.setrecursionlimit(DEEPEST_CALLS)
    json.dump(extract(**json.load(sys.stdin)), sys.stdout)
