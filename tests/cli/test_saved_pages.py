"""Tests the HTML files of `search` and `evaluate` in a browser."""

import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.helpers import format_row

pytestmark = pytest.mark.slow

MARKUP = "<script>window.ran=1</script><img/src=x/onerror=window.ran=1>"
ERROR_ID = 30  # in a sentence of 40 words, which is wider than a desktop's screen
FORMS = {"ltr": "Wort", "rtl": "کتاب"}


@pytest.fixture(scope="module")
def browser():
    if not (executable := shutil.which("chromium")):
        pytest.skip("needs chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable)


@pytest.fixture(params=[1280, 360], ids=["desktop", "phone"])
def page(browser, request):
    """The test fails if the page loads a resource, logs an error, runs `MARKUP` or overflows."""
    with browser.new_page(viewport={"width": request.param, "height": 800}) as page:
        events = []
        page.on("request", lambda request: events.append(request.url))
        page.on("console", lambda message: events.append(message.text))
        page.on("pageerror", lambda error: events.append(error.message))
        yield page
        assert events == [page.url]
        assert page.locator("script, img").count() == 1 and not page.evaluate("window.ran")
        assert page.evaluate("document.documentElement.scrollWidth") == request.param


def write_treebank(name, label):
    """Writes a sentence in each direction, whose word `ERROR_ID` has `label`."""
    blocks = []
    for form in FORMS.values():
        rows = [
            format_row(index + 1, form, index, "dep" if index else "root") for index in range(40)
        ]
        rows[ERROR_ID - 1] = format_row(ERROR_ID, form, ERROR_ID - 1, label)
        rows[-1] = format_row(40, MARKUP, 39, "dep")
        blocks.append(f"# sent_id = {MARKUP}\n{''.join(rows)}\n")
    Path(name).write_text("".join(blocks), "utf-8")


def get_word_positions(tree):
    script = "words => words.map(word => Math.round(word.getScreenCTM().e))"
    return tree.locator(".word").evaluate_all(script)


def get_style(locator, name):
    return locator.first.evaluate("(element, name) => getComputedStyle(element)[name]", name)


def test_search_page_shows_pattern_count_and_matches(page, run_cli):
    write_treebank("in.conllu", "obj")
    pattern = f"pattern {{ V -[obj]-> O }} % {MARKUP}\nwithout {{ O [form=x] }}"
    run_cli("search", pattern, "in.conllu", "--output=matches.html")
    page.goto(Path("matches.html").resolve().as_uri())

    assert page.get_by_role("heading").inner_text() == "2 matches in 2 sentences"
    assert page.locator("pre").inner_text() == pattern
    for tree, direction in zip(page.locator(".tree").all(), FORMS, strict=True):
        positions = get_word_positions(tree)
        assert positions == sorted(positions, reverse=direction == "rtl")
        assert all(0 < x < page.viewport_size["width"] for x in positions[ERROR_ID - 2 : ERROR_ID])
    matched_line = page.locator(".arc", has_text="obj").locator(".line")
    assert get_style(matched_line, "strokeDasharray") == "none"
    assert get_style(matched_line, "stroke") == get_style(page.locator(".matched .form"), "fill")
    assert get_style(matched_line, "stroke") != get_style(page.locator(".line"), "stroke")


def test_report_row_opens_examples_whose_trees_scroll_together(page, run_cli):
    write_treebank("gold.conllu", "obj")
    write_treebank("system.conllu", MARKUP[:29])
    run_cli("evaluate", "gold.conllu", "system.conllu", "--report=report.html")
    page.goto(Path("report.html").resolve().as_uri())

    row = page.locator("details")
    assert row.inner_text().split() == f"2 obj: labelled {MARKUP[:29]}, right head".split()
    row.locator("summary").press("Enter")
    for pair, direction in zip(row.locator(".pair").all(), FORMS, strict=True):
        gold, system = pair.locator(".tree").all()
        pair.evaluate("pair => scrollBy(0, pair.getBoundingClientRect().top)")
        expect(gold.locator(".form").nth(ERROR_ID - 1)).to_be_in_viewport()
        positions = get_word_positions(gold)
        assert positions == sorted(positions, reverse=direction == "rtl")
        assert positions == get_word_positions(system)
        pair.evaluate("pair => { pair.scrollLeft = 0; }")
        assert get_word_positions(gold) == get_word_positions(system) != positions
