import os
from pathlib import Path

import pytest

from dentinel_train import phantoms

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture(scope="session")
def binary():
    path = ROOT / "bin" / "dentinel"
    if not path.exists():
        report = pytest.fail if os.environ.get("DENTINEL_TEST_PEERS") == "required" else pytest.skip
        report("run 'make build' first")
    return path


@pytest.fixture(scope="session")
def head(binary):
    return phantoms.generate(binary, 2)


@pytest.fixture(scope="session")
def shapes_folder():
    path = Path(os.environ.get("DENTINEL_TEST_SHAPES", ROOT.parent / "shared" / "anatomy"))
    if not path.exists():
        pytest.skip("the anatomical shapes are absent")
    return path
