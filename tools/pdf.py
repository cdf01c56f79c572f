"""The rendered site as one PDF: its pages are joined into one document, which Chromium prints."""

import io
import re
import tempfile
from html import escape
from pathlib import Path
from typing import Any
from urllib.parse import urljoin, urlsplit

import yaml
from playwright.sync_api import Error, sync_playwright
from pypdf import PdfReader

from xorgrok import __version__
from xorgrok.errors import XorgrokError

from .chapters import ROOT
from .chromium import find_chromium
from .rendered import read_page

_UNPRINTED = """.tag_hide-input details, details.hide > summary, .moving-figure,
    .editable-program, .xg-frames :is(input, .xg-held, p:has(> code))"""
_DOCUMENT = """<!doctype html>
<html lang="en" data-theme="light">
<meta charset="utf-8">
<title>{title}</title>
<link rel="stylesheet" href="{static}/pygments.css">
<link rel="stylesheet" href="{style}">
<script>MathJax = {{
  startup: {{elements: [".math"]}}, options: {{enableMenu: false, enableAssistiveMml: false}}
}}</script>
<script defer src="{static}/mathjax/tex-chtml.js"></script>
<header><p class="title">{title}</p><p>{author}, version {version}</p></header>
<nav>{contents}</nav>
{articles}
"""
_TYPESET = """async () => {
    await MathJax.startup.promise;
    await document.fonts.ready;
    for (const box of document.querySelectorAll("div.math, table")) {
        const room = box.parentNode.clientWidth;  // Paper does not scroll.
        if (box.scrollWidth > room) box.style.zoom = room / box.scrollWidth;
    }
    return [...document.querySelectorAll("mjx-merror")]
        .map(error => `${error.closest("article").querySelector("h1").innerText}: ${error.title}`);
}"""
_NUMBER_CONTENTS = """pages => document.querySelectorAll("nav a").forEach(link => {
    link.lastChild.textContent = pages[link.hash.slice(1)];
})"""


def _parts() -> list[tuple[str, list[str]]]:
    toc = yaml.safe_load((ROOT / "_toc.yml").read_text(encoding="utf-8"))
    parts = [(part["caption"], [c["file"] for c in part["chapters"]]) for part in toc["parts"]]
    return [("", [toc["root"]]), *parts]


def _id(name: str, anchor: str = "") -> str:
    return f"{Path(name).stem}--{anchor}"


def _lay_flat(page: Any) -> None:
    """Open the solutions, and drop the controls and the code that only draws."""
    for element in page.article.select(_UNPRINTED):
        element.extract()
    for details in page.article.select("details"):
        details.name, details["class"] = "div", "unfolded"
    for maths in page.article.select("span.math"):
        if maths.find_parent(["h1", "h2", "h3"]):  # A bookmark would leave the formula out.
            maths.insert_after(
                page.new_tag("span", string=maths.text[2:-2], attrs={"class": "alt"})
            )
        if stop := re.match(r"[.,;:?)]+", str(maths.next_sibling)):  # It may not begin a line.
            maths.next_sibling.replace_with(maths.next_sibling[stop.end() :])
            maths.wrap(page.new_tag("span", style="white-space: nowrap")).append(stop[0])


def _relink(page: Any, name: str, site: Path, names: list[str]) -> None:
    """Turn links to pages into links within the document. Others go to the site, if it is known."""
    for element in page.article.select("[id]"):
        element["id"] = _id(name, element["id"])
    page.article["id"] = _id(name)
    for image in page.article.select("img"):
        image["src"] = urljoin((site / name).as_uri(), image["src"])
    published = page.select_one("link[rel=canonical]")
    for link in page.article.select("a[href]"):
        target = urlsplit(urljoin(f"{name}.html", link["href"]))
        if target.path.removesuffix(".html") in names:
            link["href"] = f"#{_id(target.path, target.fragment)}"
        elif link.img or not (target.scheme or published):
            link.unwrap()
        elif not target.scheme:
            link["href"] = urljoin(published["href"], link["href"])


def _document(site: Path) -> str:
    parts = _parts()
    names = [name for _, part in parts for name in part]
    contents, articles = [], []
    for caption, part in parts:
        contents.append(f"<p>{escape(caption)}</p>")
        for name in part:
            page = read_page(site, name)
            _lay_flat(page)
            _relink(page, name, site, names)
            title = escape(page.article.h1.get_text())
            contents.append(f'<a href="#{_id(name)}"><span>{title}</span><span></span></a>')
            articles.append(str(page.article))
    config = yaml.safe_load((ROOT / "_config.yml").read_text(encoding="utf-8"))
    return _DOCUMENT.format(
        title=escape(config["title"]),
        author=escape(config["author"]),
        version=__version__,
        static=(site / "_static").as_uri(),
        style=Path(__file__).with_suffix(".css").as_uri(),
        contents="\n".join(contents),
        articles="\n".join(articles),
    )


def _print(tab: Any) -> bytes:
    """Print twice, since the contents need the pages on which the chapters fell."""
    draft = PdfReader(io.BytesIO(tab.pdf(prefer_css_page_size=True)))
    pages = {
        name.lstrip("/"): index + 1
        for name, place in draft.named_destinations.items()
        if (index := draft.get_destination_page_number(place)) is not None
    }
    tab.evaluate(_NUMBER_CONTENTS, pages)
    return tab.pdf(prefer_css_page_size=True, print_background=True, outline=True, tagged=True)


def print_book(site: Path) -> bytes:
    """The PDF of a site that was built from this tree."""
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        program = find_chromium(playwright.chromium.executable_path)
        (document := Path(folder) / "book.html").write_text(_document(site), encoding="utf-8")
        try:
            tab = playwright.chromium.launch(executable_path=program).new_page(offline=True)
            tab.goto(document.as_uri(), timeout=0)
            if faults := tab.evaluate(_TYPESET):
                raise XorgrokError(f"an equation cannot be set, in {'; '.join(faults)}")
            return _print(tab)
        except Error as error:
            raise XorgrokError(f"Chromium could not print the book: {error.message}") from None
