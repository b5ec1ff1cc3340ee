import json
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def r_biology():
    return json.loads((Path(__file__).parents[1] / "r" / "biology.json").read_text())
