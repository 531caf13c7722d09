import os
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from benchmarks.browser import MISSING, chromium, chromium_path
from tests.made import written
from tests.render.site.samples import sample_report
from tvm_matrix.output.report import write_site
from tvm_matrix.render.site.parts import PARTS_FOLDER

# Only a failing test waits this long, and a busy machine needs it.
PATIENCE_MS = 60_000


# Not for the session: Playwright keeps an event loop running, which other tests' asyncio would meet.
@pytest.fixture(scope="module")
def browser():
    if not chromium_path():
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(MISSING)
    expect.set_options(timeout=PATIENCE_MS)
    with chromium() as running:
        yield running


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a report from disk. A script error, a CSP refusal or a request elsewhere fails the test."""
    problems = []

    def open_page(fragment="", report=None, **settings):
        index = tmp_path / "index.html"
        own = index.as_uri(), (tmp_path / PARTS_FOLDER).as_uri()
        written(write_site, tmp_path, report or sample_report())
        page = stack.enter_context(browser.new_context(**settings)).new_page()
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", problems.append)
        page.on("console", lambda message: problems.append(message.text))
        page.on("request", lambda sent: sent.url.startswith(own) or problems.append(sent.url))
        page.goto(f"{index.as_uri()}#{fragment}")
        return page

    with ExitStack() as stack:
        yield open_page
    assert not problems
