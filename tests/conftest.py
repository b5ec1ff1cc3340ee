import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def public_data():
    """The folder of public cohorts; tests that use it also carry the `public` mark."""
    folder = os.environ.get("COMPENDIUM_DATA")
    if not folder:
        pytest.skip("COMPENDIUM_DATA does not name a folder of public cohorts")
    return Path(folder).resolve()
