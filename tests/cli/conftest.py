import os

import pytest
from support import BIN

os.environ["WAVEFUZZ_CACHE"] = str(BIN.parent / "test-cache")


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
