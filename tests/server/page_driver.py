"""Operates the page of `serve` as a user does, with a mouse or by touch."""

from pathlib import Path

from playwright.sync_api import expect

from tests.helpers import parse_sentences

DEVICES = {
    "desktop": {"viewport": {"width": 1200, "height": 800}},
    "phone": {"viewport": {"width": 375, "height": 700}, "has_touch": True, "is_mobile": True},
}
TIMEOUT = 120_000  # milliseconds; the worker process has the lowest priority

_FORMAT_DOCUMENT = """async () => {
  const { formatConllu } = await import("./page/conllu.js");
  const { workspace } = await import("./page/workspace.js");
  return formatConllu(workspace.sentences, { hasPredictions: true });
}"""

expect.set_options(timeout=TIMEOUT)


class PageDriver:
    """Wraps the Playwright `page`, and taps instead of clicking if `has_touch`."""

    def __init__(self, page, has_touch):
        self.page, self.has_touch = page, has_touch
        self.error = page.locator("#error")
        self.cards = page.locator("article")

    def wait_until_idle(self):
        self.page.wait_for_selector(
            "html:not(:has([aria-busy=true], #task:not([hidden])))", state="attached"
        )

    def activate_element(self, locator):
        locator.tap() if self.has_touch else locator.click()

    def press_button(self, name):
        self.activate_element(self.page.get_by_role("button", name=name, exact=True))
        self.wait_until_idle()

    def press_keys(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
            self.wait_until_idle()

    def reload_page(self):
        # A read transaction waits for the pending writes.
        self.page.evaluate("import('./page/storage.js').then((module) => module.listDocuments())")
        self.page.reload()
        self.wait_until_idle()

    def parse_text(self, text):
        self.page.locator("#text").fill(text)
        self.press_button("Parse")

    def open_file(self, name, content):
        buffer = content.encode() if isinstance(content, str) else content
        with self.page.expect_file_chooser() as chooser:
            self.press_button("Open file…")
        chooser.value.set_files({"name": name, "mimeType": "text/plain", "buffer": buffer})
        self.wait_until_idle()

    def search_pattern(self, pattern):
        self.page.get_by_label("Search pattern").fill(pattern)
        self.press_button("Search")

    def get_word(self, form):
        return self.page.locator(".word").filter(has=self.page.get_by_text(form, exact=True)).first

    def select_word(self, form):
        self.activate_element(self.get_word(form))

    def set_field(self, column, value):
        field = self.page.locator(f"#{column}")
        if column in ("head", "deprel", "upos"):
            field.select_option(value)
        else:
            field.fill(value)
            field.press("Enter")
        self.wait_until_idle()

    def split_word(self, form, forms):
        self.select_word(form)
        self.press_button("Split word…")
        self.page.get_by_label("Words, separated by spaces").fill(forms)
        self.press_button("Apply")
        expect(self.get_word(forms.split()[-1])).to_be_attached()
        self.wait_until_idle()

    def get_texts(self, selector):
        return self.page.locator(selector).all_text_contents()

    def download_file(self, button_selector="#download"):
        with self.page.expect_download() as download:
            self.activate_element(self.page.locator(button_selector))
        download.value.save_as(path := Path(download.value.suggested_filename))
        return path

    def download_sentences(self):
        return parse_sentences(self.download_file().read_text("utf-8"))

    def export_text(self, output_format, scope="all"):
        self.press_button("Copy or save…")
        self.page.locator("#export-format").select_option(output_format)
        self.page.locator("#export-scope").select_option(scope)
        text = self.download_file("#export-save").read_text("utf-8")
        self.page.keyboard.press("Escape")
        return text

    def get_sentences(self):
        """Returns the sentences as shown. It bypasses the dialog, which is slow to operate."""
        self.wait_until_idle()
        return parse_sentences(self.page.evaluate(_FORMAT_DOCUMENT))
