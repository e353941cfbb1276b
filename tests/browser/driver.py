"""A real server and a real browser, driven as a person would.

    python -m tests.browser.driver OUT.png "method=motifs&theme=dark" [OUT.png QUERY]...

takes screenshots.
"""

import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from urllib.parse import parse_qsl, urlencode
from urllib.request import urlopen

from playwright.sync_api import expect, sync_playwright

PATIENCE = 120_000  # Milliseconds; a first run compiles its kernels.
OCCAM = sys.executable, "-m", "explorer", "--no-browser"
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
QUIET += ["--disable-gpu"]  # Imitating a graphics card is slower than drawing without one.
expect.set_options(timeout=PATIENCE / 4)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def serving(*arguments, command=OCCAM, port=None, **options):
    """Start the app, and yield its address and process."""
    port = port or free_port()
    address = f"http://127.0.0.1:{port}"
    process = subprocess.Popen([*command, *map(str, arguments), "--port", str(port)], **options)
    try:
        deadline = time.monotonic() + PATIENCE / 1000
        while True:
            try:
                urlopen(f"{address}/static/js/bokeh.min.js").close()
                break
            except OSError:
                if process.poll() is not None or time.monotonic() > deadline:
                    raise
                time.sleep(0.1)
        yield address, process
    finally:
        process.terminate()
        process.wait()


@contextmanager
def chromium():
    found = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=found, args=QUIET)
        yield browser
        browser.close()


class App:
    """One browser tab. `page` is Playwright's, for whatever is not here."""

    def __init__(self, browser, address, size=(1366, 768)):
        self.address, self.faults = address, []
        self.context = browser.new_context(viewport={"width": size[0], "height": size[1]})
        self.page = self.context.new_page()
        self.page.set_default_timeout(PATIENCE / 4)
        self.page.on("pageerror", lambda error: self.faults.append(error.stack))
        self.page.on("request", self._check_request)
        self.transport = self.page.locator(".transport")

    def _check_request(self, request):
        if not request.url.startswith((self.address, "data:", "blob:", "file:")):
            self.faults.append(f"outside request: {request.url}")

    def open(self, **link):
        """Open a link, such as `method="motifs", example="planted", window=40`, and settle."""
        self.page.goto(f"{self.address}/?{urlencode(link)}")
        return self.settle()

    def settle(self):
        """Skip any replay, and wait until the page shows all that was asked of it."""
        self.transport.wait_for(timeout=PATIENCE)
        while True:
            self.page.wait_for_timeout(250)
            self.page.locator(".transport[data-working=false]").wait_for(timeout=PATIENCE)
            if self.transport.get_attribute("data-playing") == "false":
                return self
            self.page.get_by_label("Last step").click()

    @contextmanager
    def new_result(self):
        """Around an action: wait for the run that it starts to be shown."""
        before = self.transport.get_attribute("data-run")
        yield
        expect(self.transport).not_to_have_attribute("data-run", before, timeout=PATIENCE)
        self.settle()

    @property
    def answer(self):
        return self.page.locator(".answer").inner_text()

    def drop(self, *paths):
        chooser = self.page.locator(".data-upload input[type=file]")
        # The button takes two seconds to forget the last file, which no person would notice.
        chooser.evaluate("input => input.value = ''")
        chooser.set_input_files(paths)

    def upload(self, *paths):
        with self.new_result():
            self.drop(*paths)

    def slider(self, setting):
        return self.page.locator(f".setting-{setting} input[type=range]")

    def slide(self, setting, key):
        """Press a key (ArrowLeft, PageUp, Home, End...) on a setting's slider."""
        with self.new_result():
            self.slider(setting).press(key)

    def pick(self, label, option):
        """Pick from a drop-down list."""
        self.page.get_by_role("combobox", name=re.compile(f"^{re.escape(label)}")).click()
        self.page.locator(".MuiMenuItem-root").get_by_text(option, exact=True).click()

    def choose(self, label, option):
        with self.new_result():
            self.pick(label, option)

    def tab(self, *titles):
        """Open a tab, then a section of it."""
        for title in titles:
            self.page.get_by_role("tab", name=title, exact=True).click()
            self.settle()

    def source(self, name):
        """The columns of the Bokeh source with this name, as the browser holds them."""
        return self.page.wait_for_function(
            """name => {
                const models = [...Bokeh.documents[0].all_models]
                const source = models.findLast(each => each.name == name)
                const plain = value => value?.length >= 0 && typeof value != "string"
                    ? Array.from(value, plain) : value
                return source && Object.fromEntries(
                    Object.entries(source.data).map(([key, column]) => [key, plain(column)]))
            }""",
            arg=name,
        ).json_value()

    def point(self, name, x, y):
        """The screen position of data coordinates in the Bokeh figure with this name."""
        return self.page.wait_for_function(
            """([name, x, y]) => {
                const view = [...Bokeh.index.all_views()].find(each => each.model.name == name)
                if (!view?.is_idle) return null
                const box = view.el.getBoundingClientRect(), frame = view.frame
                return [box.left + frame.x_scale.compute(x), box.top + frame.y_scale.compute(y)]
            }""",
            arg=[name, x, y],
        ).json_value()

    def click_plot(self, name, x, y):
        self.page.mouse.click(*self.point(name, x, y))
        self.page.wait_for_timeout(400)  # Bokeh waits to see whether a tap is a double one.
        self.settle()


if __name__ == "__main__":
    with serving() as (url, _), chromium() as shared_browser:
        for picture, query in zip(sys.argv[1::2], sys.argv[2::2], strict=True):
            shown = App(shared_browser, url).open(**dict(parse_qsl(query)))
            shown.page.wait_for_timeout(1500)
            shown.page.screenshot(path=picture)
            print(picture, shown.answer, *shown.faults, sep="\n  ")
            shown.context.close()
