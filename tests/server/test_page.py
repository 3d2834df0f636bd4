"""The page of `serve` in Chromium. The tests share one browser and one server."""

import csv
import io
import re
import shutil
from functools import cache
from pathlib import Path
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect, sync_playwright

import tfparser
from tests.helpers import TINY, assert_parsed, format_block, format_row, parse_sentences
from tests.server.helpers import run_server
from tests.server.page_driver import DEVICES, TIMEOUT, PageDriver
from tfparser.inference.selection import select_least_confident
from tfparser.server import admission

pytestmark = pytest.mark.slow
on_all_devices = pytest.mark.parametrize("device", DEVICES)

CHROMIUM_FLAGS = ["--disable-gpu"]  # emulating one costs CPU time
SENTENCE = "The old farmer saw a boat with her telescope."
TEXT = f"{SENTENCE} We left early. Dogs chase cats."
LONG_SENTENCE = "We walked " + "over the hill and " * 9 + "finally found the boat."
MARKUP = "<script>window.ran=1</script><img/src=x/onerror=window.ran=1>&amp;"
OBJECT_PATTERN = "pattern { V -[obj]-> O }"
GOLD = """\
# newdoc id = fables
# sent_id = f-1
# text = I can't go, nor you.
# translation = Ich kann nicht gehen
1	I	I	PRON	PRP	Case=Nom	4	nsubj	4:nsubj	Gloss=ich
2-3	can't	_	_	_	_	_	_	_	Note=short
2	ca	can	AUX	MD	_	4	aux	4:aux	_
3	n't	not	PART	_	_	4	advmod	4:advmod	_
4	go	go	VERB	VB	VerbForm=Inf	0	root	0:root	SpaceAfter=No
5	,	,	PUNCT	,	_	7	punct	7.1:punct	_
6	nor	nor	CCONJ	CC	_	7	cc	7.1:cc	_
7	you	you	PRON	PRP	_	4	conj	7.1:nsubj	SpaceAfter=No
7.1	go	go	VERB	VB	_	_	_	4:conj	CopyOf=4
8	.	.	PUNCT	.	_	4	punct	4:punct	_

"""


@pytest.fixture(scope="module")
def browser():
    if not (executable := shutil.which("chromium")):
        pytest.skip("needs chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=CHROMIUM_FLAGS)


@pytest.fixture(scope="module")
def parser():
    return tfparser.load("en")


@pytest.fixture(scope="module")
def url(parser):
    with run_server({"en": parser}, lazy_parsers={"auto": tfparser.load}) as url:
        yield url


@pytest.fixture
def device():
    return "desktop"


@pytest.fixture(scope="module")
def get_page(browser):
    """Returns the tab of a device. Tests share it, since a new one costs a second of CPU time."""

    @cache
    def open_page(device):
        context = browser.new_context(**DEVICES[device])
        context.set_default_timeout(TIMEOUT)
        return context.new_page()

    return open_page


@pytest.fixture
def driver(get_page, url, device):
    """A new visitor. The test fails on a script error, or a request to another origin."""
    page = get_page(device)
    context = page.context
    requested_urls, script_errors = [], []
    listeners = {
        "request": lambda request: requested_urls.append(request.url),
        "weberror": lambda error: script_errors.append(error.error),
    }
    for event, listener in listeners.items():
        context.on(event, listener)
    driver = PageDriver(page, has_touch=device == "phone")
    page.goto(url)
    driver.wait_until_idle()
    yield driver
    for event, listener in listeners.items():
        context.remove_listener(event, listener)
    for other_page in context.pages[1:]:
        other_page.close()
    page.unroute_all(behavior="ignoreErrors")
    page.emulate_media(media="null")
    page.goto(f"{url}/health")  # stops the script, which could store more
    storage = {"origin": url, "storageTypes": "indexeddb,local_storage"}
    context.new_cdp_session(page).send("Storage.clearDataForOrigin", storage)
    assert not script_errors
    assert all(requested_url.startswith((url, "file:")) for requested_url in requested_urls)


def get_gold_values(sentence):
    """Returns the values of `sentence` that are not `_`, by form and column."""
    return {
        (word.form, column): value
        for word in sentence.words
        for column in ("lemma", "upos", "xpos", "feats", "head", "deprel")
        if (value := getattr(word, column)) not in ("_", None)
    }


def get_forms(sentences):
    return [sentence.get_column("form") for sentence in sentences]


@on_all_devices
def test_page_shows_parse_and_opens_word_details(driver, parser):
    driver.parse_text(SENTENCE)
    (sentence,) = parser(SENTENCE)
    assert driver.get_texts(".word .form") == sentence.get_column("form")
    assert driver.get_texts(".word .upos") == sentence.get_column("upos")
    assert driver.get_texts(".arc text") == sentence.get_column("deprel")
    confidences = list(map(float, driver.get_texts(".word .confidence")))
    assert confidences == pytest.approx(sentence.get_column("confidence"), abs=0.006)
    driver.select_word("saw")
    expect(driver.page.locator("#lemma")).to_have_value("see")
    expect(driver.page.locator("#feats")).to_have_value(sentence[3].feats)
    word_box = driver.get_word("saw").bounding_box()
    inspector_top = driver.page.locator("#inspector").bounding_box()["y"]
    assert word_box["y"] + word_box["height"] <= inspector_top
    assert driver.page.evaluate("document.body.scrollWidth") <= driver.page.viewport_size["width"]


@on_all_devices
def test_correction_is_pinned_refits_other_arcs_and_is_undone(driver, parser):
    driver.parse_text(SENTENCE)
    original_labels = driver.get_texts(".arc text")
    driver.select_word("farmer")
    driver.set_field("head", "0")
    (sentence,) = driver.get_sentences()
    assert_parsed(sentence)
    assert sentence.root.form == "farmer" and sentence[3].head  # `saw` was the root
    assert driver.get_texts(".arc text") == sentence.get_column("deprel")
    assert driver.get_texts(".pinned-head.pinned-label text") == ["root"]
    driver.press_button("Undo")
    assert driver.get_texts(".arc text") == original_labels and not driver.get_texts(".pinned-head")
    driver.press_button("Redo")
    assert driver.get_texts(".arc text") == sentence.get_column("deprel")


@on_all_devices
def test_download_has_only_pinned_values_and_reopens_with_same_pins(driver):
    driver.parse_text(TEXT)
    driver.select_word("telescope")
    driver.press_button("Pick head")
    driver.select_word("boat")
    for column, value in {"deprel": "nmod", "upos": "PROPN", "lemma": "Scope"}.items():
        driver.set_field(column, value)
    expect(driver.page.locator("#feats")).to_have_value(re.compile("Number"))  # still predicted
    driver.select_word("her")
    driver.set_field("feats", "Poss=Yes Case=Gen")
    assert driver.get_texts(".pinned-tag .form") == ["telescope"]
    assert driver.get_texts(".pinned-detail .form") == ["her", "telescope"]
    content = driver.download_file().read_text("utf-8")
    (sentence,) = parse_sentences(content)
    assert get_gold_values(sentence) == {
        ("her", "feats"): "Case=Gen|Poss=Yes",
        ("telescope", "lemma"): "Scope",
        ("telescope", "upos"): "PROPN",
        ("telescope", "head"): 6,
        ("telescope", "deprel"): "nmod",
    }
    assert sentence[8].misc == "SpaceAfter=No|Unannotated=Feats"
    driver.open_file("mine.conllu", content)
    assert "_" not in driver.get_texts(".arc text")
    assert driver.download_file().read_text("utf-8") == content


def test_mouse_drag_sets_head_and_click_applies_typed_text(driver):
    driver.parse_text(SENTENCE)
    driver.get_word("telescope").drag_to(driver.get_word("farmer"))
    driver.page.locator("#lemma").fill("tube")
    driver.select_word("boat")
    driver.page.locator(".arc[data-id='2'] text").click()
    expect(driver.page.locator("#deprel")).to_be_focused()
    driver.page.locator("#deprel").select_option("Other…")
    driver.page.get_by_label("Name").fill("amod:age")
    driver.press_keys("Enter")
    expect(driver.page.locator(".pinned-label text")).to_have_text("amod:age")
    assert get_gold_values(*driver.download_sentences()) == {
        ("old", "head"): 3,
        ("old", "deprel"): "amod:age",
        ("telescope", "head"): 3,
        ("telescope", "lemma"): "tube",
    }


def test_keyboard_alone_corrects_checks_and_undoes(driver):
    driver.parse_text(TEXT)
    driver.page.get_by_role("button", name="Search").focus()
    driver.press_keys("Tab", "Tab", "End", "ArrowLeft", "h", *["ArrowLeft"] * 3, "Enter")
    driver.press_keys("l", "c", "c", "Enter", "t", "x", "Enter", "m", *"tube", "Enter")
    driver.press_keys("m", "z", "Escape", "Home", "r", "Control+z")
    assert get_gold_values(*driver.download_sentences()) == {
        ("telescope", "head"): 6,
        ("telescope", "deprel"): "cc",
        ("telescope", "upos"): "X",
        ("telescope", "lemma"): "tube",
    }
    driver.press_keys("n", "c")
    expect(driver.cards.nth(2).locator(".word.selected")).to_be_focused()
    assert driver.get_texts(".checked .text") == ["We left early."]
    driver.press_keys("Home", "j", "End", "Shift+S")
    assert driver.get_texts("article .text")[2:] == ["Dogs chase cats", "."]
    assert "Dogs chase" in driver.get_texts(".word .form")


def test_shortcuts_work_on_cyrillic_keyboard_layout(driver):
    driver.parse_text(SENTENCE)
    driver.select_word("boat")
    driver.get_word("boat").dispatch_event("keydown", {"key": "к", "code": "KeyR"})
    expect(driver.page.locator("#head")).to_have_value("0")


@on_all_devices
def test_change_that_fits_no_tree_is_refused_with_reason(driver):
    driver.parse_text(SENTENCE)
    driver.activate_element(driver.page.locator(".check"))
    checked_content = driver.download_file().read_text("utf-8")
    driver.select_word("boat")
    driver.set_field("head", "5")
    expect(driver.error).to_have_text(re.compile("cycle: .*boat.* depends on .*a.*, which depends"))
    driver.set_field("feats", "plural")
    expect(driver.error).to_contain_text("Write features as in")
    expect(driver.page.locator("#feats")).to_have_value("plural")
    driver.set_field("head", "0")
    expect(driver.error).to_have_text(re.compile("one root, and .*saw.* is pinned"))
    assert driver.download_file().read_text("utf-8") == checked_content
    driver.set_field("head", "0")
    driver.press_button("Unpin “saw” and apply")
    (sentence,) = driver.download_sentences()
    assert [word.form for word in sentence if word.head is None] == ["saw"]
    assert sentence.root.form == "boat"
    assert_parsed(*driver.get_sentences())


@on_all_devices
def test_words_and_sentences_are_split_and_merged_around_pins(driver):
    driver.parse_text("We zum see houseboats. Dogs bark.")
    driver.select_word("houseboats")
    driver.set_field("head", "3")
    driver.split_word("zum", "zu dem")
    driver.split_word("Dogs", "Dog s")
    first, second = driver.get_sentences()
    assert get_forms([first, second]) == [
        ["We", "zu", "dem", "see", "houseboats", "."],
        ["Dog", "s", "bark", "."],
    ]
    assert [token.to_line()[:7] for token in first.multiword_tokens] == ["2-3\tzum"]
    assert second[0].misc == "SpaceAfter=No" and not second.multiword_tokens
    driver.select_word("dem")
    driver.press_button("Start sentence here")
    expect(driver.error).to_contain_text("inside the token “zum”")
    driver.press_button("Dismiss")
    driver.select_word("see")
    driver.press_button("Start sentence here")
    sentences = driver.get_sentences()
    assert [(sentence.comment("sent_id"), sentence.text) for sentence in sentences] == [
        ("1", "We zum"),
        ("1-2", "see houseboats."),
        ("2", "Dogs bark."),
    ]
    assert get_gold_values(*driver.download_sentences()) == {("houseboats", "head"): 1}
    driver.select_word("zu")
    driver.press_button("Merge with next word")
    driver.press_button("Merge with next sentence")
    driver.reload_page()
    sentences = driver.get_sentences()
    assert get_forms(sentences)[0] == ["We", "zum", "see", "houseboats", "."]
    assert sentences[0].text == "We zum see houseboats." and not sentences[0].multiword_tokens
    assert get_gold_values(*driver.download_sentences()) == {("houseboats", "head"): 3}
    for sentence in sentences:
        assert_parsed(sentence)


def test_merging_checked_sentences_unpins_only_second_root(driver):
    driver.parse_text("We left. Dogs bark.")
    driver.press_keys("n", "c", "c", "ArrowUp", "Shift+J")
    (sentence,) = driver.download_sentences()
    assert sentence.get_column("head") == [2, 0, 2, 5, None, 5]


def test_conllu_file_is_preserved_and_loses_enhanced_graph_only_with_its_tree(driver):
    driver.open_file("gold.conllu", "\ufeff" + GOLD.replace("\n", "\r\n"))
    expect(driver.page.locator("#checked-count")).to_have_text("1 of 1 checked")
    assert driver.get_texts(".tokens text") == ["can't"]
    driver.select_word("ca")
    driver.set_field("lemma", "could")
    edited_content = GOLD.replace("\tcan\t", "\tcould\t")
    assert driver.download_file().read_text("utf-8") == edited_content
    driver.set_field("deprel", "cop")
    expect(driver.page.locator("#notice")).to_contain_text("enhanced dependencies were removed")
    (sentence,) = driver.download_sentences()
    assert set(sentence.get_column("deps")) == {"_"} and sentence[0].misc == "Gloss=ich"
    driver.press_button("Undo")
    assert driver.download_file().read_text("utf-8") == edited_content


def test_conllu_plus_file_keeps_extra_columns(driver):
    header = "# global.columns = ID FORM HEAD DEPREL NER\n"
    driver.open_file("a.conllup", f"{header}1\tAnn\t2\tnsubj\tB-PER\n2\tleft\t0\troot\tO\n\n")
    lines = driver.download_file().read_text("utf-8").splitlines()
    assert lines[0].endswith("DEPS MISC NER") and lines[1].endswith("2\tnsubj\t_\t_\tB-PER")


def test_invalid_tree_of_file_is_shown_and_can_be_repaired(driver):
    driver.open_file("a.conllu", format_block("We/2/nsubj left/1/ccomp early/9/advmod"))
    expect(driver.page.locator(".tree-error")).to_contain_text("is 9, which is not a word")
    driver.select_word("early")
    driver.set_field("head", "2")
    expect(driver.page.locator(".tree-error")).to_contain_text("cycle")
    driver.select_word("left")
    driver.set_field("head", "0")
    expect(driver.page.locator(".tree-error")).to_be_empty()
    assert_parsed(*driver.download_sentences())


def test_file_over_request_limit_is_read_in_chunks(driver, monkeypatch):
    monkeypatch.setattr(admission, "MAX_REQUEST_BYTES", 150_000)
    block = f"# note = {'x' * 4000}\n" + format_block("We/2/nsubj left/0/root")
    driver.open_file("big.conllu", block * 45 + format_row(2))
    expect(driver.error).to_contain_text("big.conllu, line 181")
    driver.open_file("big.conllu", block * 45)
    assert driver.cards.count() == 20 and driver.download_file().read_text("utf-8") == block * 45
    driver.press_button("Next page")
    driver.press_button("Next page")
    driver.reload_page()
    assert driver.cards.count() == 5


@on_all_devices
def test_whole_loop_survives_reload_and_trains(driver, parser, device):
    text = f"{TEXT} Colourless of the the sleep green. She sells old maps."
    driver.open_file("book.txt", text)
    expected_order = [sentence.text for sentence in select_least_confident(parser(text), 2)]
    assert driver.get_texts("article .text")[0] == expected_order[0]
    listed_texts = driver.get_texts("article .text")
    driver.select_word("telescope")
    driver.set_field("head", "6")
    driver.select_word("cats")
    driver.set_field("deprel", "iobj")
    driver.press_button("Check, then next")
    driver.reload_page()
    expect(driver.page.locator("#checked-count")).to_have_text("1 of 5 checked")
    assert driver.get_texts("article .text") == listed_texts
    path = driver.download_file()
    partial, checked = tfparser.read_conllu(path)
    assert get_gold_values(partial) == {("telescope", "head"): 6}
    assert checked.get_column("deprel") == ["nsubj", "root", "iobj", "punct"]
    if device == "desktop":  # the download is the same, and training is slow
        settings = TINY | {"segmenter_epochs": 1}
        trained = tfparser.load(tfparser.train(train=path, out="mine", epochs=1, set=settings))
        assert set(trained.featurizer.labels.entries) - {"root"} == {"nsubj", "iobj", "punct"}


@on_all_devices
def test_correction_survives_stopped_server(driver):
    driver.parse_text(SENTENCE)
    driver.page.route("**/page/refit", lambda route: route.abort("connectionrefused"))
    driver.select_word("farmer")
    driver.page.locator("#head").select_option("0")
    expect(driver.page.locator("#offline")).to_be_visible()
    driver.activate_element(driver.page.locator(".check"))
    expect(driver.error).to_contain_text("cannot be checked yet")
    assert driver.download_sentences()[0].root.form == "farmer"
    driver.page.reload()
    expect(driver.page.locator("#offline")).to_be_visible()
    driver.page.unroute("**/page/refit")
    expect(driver.page.locator("#offline")).to_be_hidden()
    (sentence,) = driver.get_sentences()
    assert_parsed(sentence)
    assert sentence.root.form == "farmer"


def test_late_refit_does_not_overwrite_newer_correction(driver):
    driver.parse_text(SENTENCE)
    routes = []
    driver.page.route("**/page/refit", lambda route: routes.append(route))
    driver.select_word("boat")
    for tag in ("X", "SYM"):
        with driver.page.expect_request("**/page/refit"):
            driver.page.locator("#upos").select_option(tag)
    while len(routes) < 2:
        driver.page.wait_for_timeout(10)
    for route in reversed(routes):
        with driver.page.expect_request_finished():
            route.continue_()
    assert get_gold_values(*driver.download_sentences()) == {("boat", "upos"): "SYM"}


def test_corrected_documents_stay_stored_and_tabs_agree(driver, url):
    driver.parse_text("We left.")
    driver.press_keys("n", "c")
    driver.parse_text("Cats purr.")
    driver.parse_text("Dogs bark.")
    assert driver.get_texts("#documents option") == ["Dogs bark.", "We left."]
    driver.page.get_by_label("Saved documents").select_option(label="We left.")
    expect(driver.page.locator(".checked .text")).to_have_text("We left.")
    other_tab = driver.page.context.new_page()
    other_tab.goto(url)
    other_tab.locator(".check").click()
    expect(driver.page.locator("#checked-count")).to_have_text("0 of 1 checked")
    driver.page.once("dialog", lambda dialog: dialog.accept())
    driver.press_button("Delete")
    expect(driver.page.locator("#documents option")).to_have_text(["Dogs bark."])


def test_correction_restores_text_that_another_tab_has_replaced(driver, url):
    driver.parse_text("We left. Dogs bark.")
    other_driver = PageDriver(driver.page.context.new_page(), has_touch=False)
    other_driver.page.goto(url)
    other_driver.parse_text("Cats purr.")
    driver.activate_element(driver.page.locator(".check").first)
    other_driver.page.get_by_label("Saved documents").select_option(label="We left.")
    expect(other_driver.page.locator("#checked-count")).to_have_text("1 of 2 checked")


def test_page_warns_and_works_without_storage(driver, url):
    driver = PageDriver(driver.page.context.new_page(), has_touch=False)
    driver.page.add_init_script("indexedDB.open = () => { throw new Error('blocked'); };")
    driver.page.goto(url)
    driver.wait_until_idle()
    driver.parse_text("We left.")
    expect(driver.page.locator("#storage-error")).to_be_visible()
    driver.press_keys("n", "c")
    assert_parsed(*driver.download_sentences())


@on_all_devices
def test_result_is_copied_and_saved_with_corrections(driver):
    driver.parse_text(TEXT)
    driver.select_word("cats")
    driver.set_field("deprel", "iobj")
    rows = list(csv.DictReader(io.StringIO(driver.export_text("csv"))))
    assert [row["form"] for row in rows] == driver.get_texts(".word .form")
    assert (rows[-2]["deprel"], rows[0]["model"]) == ("iobj", "en") and rows[0]["confidence"]
    svg_text = "".join(ElementTree.fromstring(driver.export_text("svg", "selected")).itertext())
    assert "iobj" in svg_text and "farmer" not in svg_text
    assert "{iobj}" in driver.export_text("latex")
    assert "The old farmer,see" in driver.export_text("triples")
    assert parse_sentences(driver.export_text("predictions")) == driver.get_sentences()
    content = driver.export_text("pinned")
    assert [len(get_gold_values(sentence)) for sentence in parse_sentences(content)] == [0, 0, 2]
    driver.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    driver.press_button("Copy or save…")
    driver.press_button("Copy")
    expect(driver.page.locator("#export-status")).to_have_text("Copied.")
    assert driver.page.evaluate("navigator.clipboard.readText()") == content


@on_all_devices
def test_each_sentence_names_its_model_and_reparsing_keeps_pins(driver):
    driver.page.get_by_label("Model").select_option("auto")
    driver.parse_text(f"{SENTENCE}\n\nWir haben den Fluss überquert, bevor es dunkel wurde.")
    driver.select_word("Fluss")
    driver.set_field("upos", "X")
    assert re.findall(r"model (\w+)", " ".join(driver.get_texts(".details"))) == ["en", "de"]
    driver.page.get_by_label("Model").select_option("en")
    driver.press_button("Parse again with en")
    assert re.findall(r"model (\w+)", " ".join(driver.get_texts(".details"))) == ["en", "en"]
    assert driver.get_texts(".pinned-tag .upos") == ["X"]


@on_all_devices
def test_long_tree_scrolls_fits_screen_and_prints_whole(driver):
    driver.parse_text(LONG_SENTENCE)

    def is_tree_within_screen():
        box = driver.page.locator(".tree svg").bounding_box()
        return box["x"] >= 0 and box["x"] + box["width"] <= driver.page.viewport_size["width"]

    assert not is_tree_within_screen()
    driver.page.emulate_media(media="print")
    assert is_tree_within_screen() and driver.page.locator("#toolbar").is_hidden()
    driver.page.emulate_media(media="screen")
    driver.page.get_by_label("Fit to screen").check()
    assert is_tree_within_screen()


@on_all_devices
def test_errors_use_page_terms_and_erase_nothing(driver, monkeypatch):
    driver.parse_text("We left.")
    driver.parse_text(" ")
    expect(driver.error).to_have_text("Type or paste some text, or open a file.")
    driver.activate_element(driver.page.locator("#download"))
    expect(driver.error).to_contain_text("nothing to train on yet")
    driver.open_file("old.txt", "café".encode("latin-1"))
    expect(driver.error).to_contain_text("old.txt is not text in UTF-8")
    driver.page.get_by_label("Model").select_option("auto")
    driver.parse_text("Ylitimme joen ennen kuin yö tuli.")
    expect(driver.error).to_have_text(re.compile("Finnish.* Choose the model fi-accurate"))
    monkeypatch.setattr(admission, "MAX_REQUEST_BYTES", 10)
    driver.parse_text("Too long")
    expect(driver.error).to_contain_text("too much for one request")
    expect(driver.page.locator("#text")).to_have_value("Too long")
    assert driver.get_texts("article .text") == ["We left."]


@on_all_devices
def test_progress_is_shown_until_cancelled(driver):
    driver.page.route("**/page/read", lambda route: None)  # never responds
    driver.page.locator("#text").fill("We left.")
    driver.activate_element(driver.page.get_by_role("button", name="Parse"))
    expect(driver.page.locator("#task")).to_contain_text("Parsing with en")
    driver.press_button("Cancel")
    assert driver.page.locator("#task").is_hidden() and driver.error.is_hidden()


@on_all_devices
def test_search_takes_lines_counts_matches_and_scrolls_to_them(driver):
    driver.parse_text(f"{LONG_SENTENCE} We left early. Dogs chase cats. She sells maps.")
    driver.search_pattern(f"{OBJECT_PATTERN} % no maps\nwithout {{ O [form=maps] }}")
    count = driver.page.locator("#matches output")
    expect(count).to_have_text("1 of 2 matches in 2 sentences")
    assert driver.get_texts(".matched .form") == ["found", "boat", "chase", "cats"]
    assert driver.get_texts(".arc.matched text") == ["obj", "obj"]
    expect(driver.get_word("found")).to_be_in_viewport(ratio=0.9)
    driver.press_button("Next match")
    assert driver.get_texts(".current-match .form") == ["chase", "cats"]
    expect(driver.get_word("cats")).to_be_in_viewport(ratio=0.9)
    driver.select_word("cats")
    driver.set_field("deprel", "iobj")
    expect(count).to_have_text("1 of 1 match in 1 sentence")
    driver.search_pattern("pattern { <img> }")
    expect(driver.error).to_contain_text("column 11")
    assert driver.cards.count() == 2
    driver.search_pattern("pattern { X [form=zebra] }")
    expect(count).to_have_text("No match")
    driver.press_button("Show all")
    assert driver.cards.count() == 4


@on_all_devices
def test_right_to_left_text_is_drawn_and_navigated_from_right(driver):
    driver.page.get_by_label("One sentence per line").check()
    driver.parse_text("הילד קרא את הספר " + "הגדול והישן " * 6)
    x_positions = [word.bounding_box()["x"] for word in driver.page.locator(".word").all()]
    assert len(x_positions) > 4 and x_positions == sorted(x_positions, reverse=True)
    first_word = driver.page.locator(".word").first
    assert 0 < x_positions[0] < driver.page.viewport_size["width"]
    driver.activate_element(first_word)
    driver.press_keys("ArrowLeft")
    expect(driver.page.locator(".word").nth(1)).to_be_focused()


def test_page_and_html_output_escape_markup(driver, run_cli):
    page = driver.page
    driver.open_file(f"{MARKUP}.conllu", f"# sent_id = {MARKUP}\n{format_row(1, MARKUP)}")
    driver.select_word(MARKUP)
    driver.set_field("lemma", MARKUP)
    driver.press_button("Pick head")
    assert driver.get_texts(".word .form, #word-form") == [MARKUP, MARKUP]
    assert page.locator("body script, img").count() == 0 and not page.evaluate("window.ran")

    flags = ["--input_format=tokens", "--output_format=html", "--output=parse.html"]
    run_cli("parse", "--model=en", f"--text=a {MARKUP}", *flags)
    driver.reload_page()
    page.goto(Path("parse.html").resolve().as_uri())
    assert driver.get_texts(".word .form") == ["a", MARKUP]
    assert page.locator("script, img").count() == 0 and not page.evaluate("window.ran")
