"""The rendered book in Chromium, under a sub-path, with no network and no kernel.

XORGROK_SITE names a built site to check; without it, the smoke profile is built.
"""

import os
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote, urldefrag

import nbformat
import pytest
from browser import PHONE, chromium, serve, visit  # noqa: F401

from tools.chapters import ROOT, chapters

# ruff: noqa: F811  (fixtures are imported by name)

PAGES = [*chapters(), *(path.stem for path in sorted((ROOT / "book").glob("*.md")))]
UNTYPESET = """() => {
    const copy = document.querySelector('article').cloneNode(true);
    copy.querySelectorAll('pre, code, .sig, mjx-container').forEach(node => node.remove());
    return copy.textContent.match(/.{0,30}(\\$|\\\\[a-z(\\[]|\\*\\*|\\| ---).{0,30}/g);
}"""


@pytest.fixture(scope="module")
def folder():
    if given := os.environ.get("XORGROK_SITE"):
        return Path(given).resolve()
    command = [sys.executable, "-m", "tools.build", "--profile", "smoke", "--out", "_build/smoke"]
    subprocess.run(command, cwd=ROOT, check=True)
    return ROOT / "_build/smoke/html"


@pytest.fixture(scope="module")
def site(folder):
    with serve(folder) as url:
        yield url


def open_page(visit, url, **options):
    tab = visit(url, **options)
    if tab.page.locator(".math").count():
        tab.page.evaluate("() => MathJax.startup.promise")
    return tab


@pytest.mark.parametrize("name", PAGES)
def test_a_page_is_whole(visit, site, folder, name):
    tab = open_page(visit, f"{site}book/{name}.html", viewport=PHONE, color_scheme="dark")
    page = tab.page
    assert page.evaluate(UNTYPESET) is None
    assert page.locator("mjx-merror, .output.stderr, script[type*=widget]").count() == 0
    assert page.locator(".math").count() == page.locator(".math mjx-container").count()
    assert page.locator(".py.property .field-list").count() == 0  # A colon, read as a type.
    images = "images => images.map(i => [i.naturalWidth, i.alt.length, i.alt.endsWith('.png')])"
    for width, alt_length, alt_is_a_file in page.locator("article img").evaluate_all(images):
        assert width > 0 and alt_length > 20 and not alt_is_a_file
    assert page.evaluate("document.documentElement.dataset.theme") == "dark"
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    for link in set(page.locator("a[href]").evaluate_all("links => links.map(a => a.href)")):
        address, anchor = urldefrag(link)
        if address.startswith("http://127.0.0.1"):
            target = folder / unquote(address.removeprefix(site))
            assert target.is_file(), link
            if anchor and "playground/" not in address:
                assert f'id="{unquote(anchor)}"' in target.read_text(encoding="utf-8"), link
    if name in chapters():
        boxes = page.locator(".xg-frames").all()
        assert boxes
        for box in boxes:
            behind = box.evaluate("box => getComputedStyle(box.parentNode).backgroundColor")
            assert behind == "rgba(0, 0, 0, 0)"  # The theme's light box would hide light text.
            slider, frames = box.get_by_role("slider"), []
            assert slider.evaluate("input => input.labels[0].textContent.trim().length") > 3
            for key in ("Home", "End"):
                slider.press(key)
                frame = box.locator("[data-frame]:visible")
                assert frame.get_attribute("data-frame") == box.locator("label b").inner_text()
                frames.append(frame.inner_html())
            assert frames[0] != frames[1]
    tab.assert_clean()


def test_the_root_leads_to_the_opening_page_and_on_to_the_playground(visit, site):
    tab = visit(site)
    tab.page.locator("article").get_by_role("link", name="the playground").first.click()
    tab.page.locator('article a[href*="playground/index.html"]').first.click()
    tab.page.get_by_role("button", name="Play", exact=True).wait_for()
    tab.assert_clean()


def test_the_menu_opens_on_a_phone(visit, site):
    tab = visit(f"{site}book/data.html", viewport=PHONE)
    tab.page.locator(".primary-toggle:visible").click()
    tab.page.locator("nav").get_by_role("link", name="Feature learning").click(timeout=5000)
    tab.page.wait_for_url("**/features.html")
    tab.assert_clean()


def test_search_finds_a_chapter(visit, site):
    tab = visit(f"{site}search.html?q=Bartlett")
    tab.page.locator("#search-results").get_by_role(
        "link", name="How it is computed"
    ).first.wait_for()
    tab.assert_clean()


def test_the_papers_figures_are_saved_with_their_numbers(folder):
    for number in range(1, 8):
        figure = folder.parent / f"figures/figure-{number}"
        assert figure.with_suffix(".png").read_bytes().startswith(b"\x89PNG")
        assert figure.with_suffix(".pdf").read_bytes().startswith(b"%PDF")
        assert len(figure.with_suffix(".csv").read_text(encoding="utf-8").splitlines()) > 20


def test_the_site_names_no_path_of_the_machine_that_built_it(folder):
    for file in [*folder.rglob("*.html"), *folder.rglob("*.ipynb")]:
        assert f"{ROOT}/" not in file.read_text(encoding="utf-8"), file


def test_a_downloaded_chapter_runs_outside_the_checkout(folder, tmp_path):
    command = [sys.executable, "-m", "papermill", folder / "_sources/book/data.ipynb", "out.ipynb"]
    subprocess.run([*command, "-p", "n", "3e1", "-p", "runs", "2"], cwd=tmp_path, check=True)
    assert "`n = 30`" in str(nbformat.read(tmp_path / "out.ipynb", 4))
    assert (tmp_path / "figures/data-clusters.png").is_file()
