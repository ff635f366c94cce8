import os

import pytest
from mock_node import make_node
from support import BIN

os.environ["WAVEFUZZ_CACHE"] = str(BIN.parent / "test-cache")


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def node(tmp_path_factory):
    return make_node(tmp_path_factory.mktemp("node"))
