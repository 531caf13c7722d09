"""Opens a results page in the machine's Chromium."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Browser, Page, sync_playwright

MISSING = "Chromium is not installed. On Debian, run .ci/install-browser."
PAINTED = "await new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"
# This holds once the view is drawn and no file that it asked for is still on its way.
SETTLED = """(document.body.dataset.shown
    && !document.querySelector(".waiting, #loading:not(:empty), [aria-label='not loaded']"))"""


def chromium_path() -> str | None:
    return next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)


@contextmanager
def chromium() -> Iterator[Browser]:
    if not (path := chromium_path()):
        raise SystemExit(MISSING)
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=path) as browser:
        yield browser


def settle(page: Page) -> float:
    """Waits until the view has been painted whole. Returns the milliseconds since the page was asked for."""
    waiting = f"async () => {{ while (!{SETTLED}) {PAINTED}; {PAINTED}; return performance.now() }}"
    return float(page.evaluate(waiting))


def first_screen(browser: Browser, folder: Path) -> tuple[Page, float]:
    """Opens the folder's site from disk. Returns it with the milliseconds until its rows were painted."""
    page = browser.new_page(viewport={"width": 1440, "height": 900})
    page.goto((folder / "index.html").as_uri(), timeout=300_000)
    return page, settle(page)
