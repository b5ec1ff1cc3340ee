import os
import shutil
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def public_data():
    """The folder of public cohorts; tests that use it also carry the `public` mark."""
    folder = os.environ.get("COMPENDIUM_DATA")
    if not folder:
        pytest.skip("COMPENDIUM_DATA does not name a folder of public cohorts")
    return Path(folder).resolve()


@pytest.fixture(scope="module")
def browser():
    """Headless Chromium, for tests that carry the `browser` mark.

    Playwright runs an event loop, which must end before other modules' tests start their own.
    """
    playwright = pytest.importorskip("playwright.sync_api")
    path = shutil.which("chromium")
    if not path:
        pytest.skip("chromium is not on the PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path)
