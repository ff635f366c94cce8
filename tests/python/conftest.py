import sys
from collections.abc import Iterator

import pytest


@pytest.fixture(scope="session", autouse=True)
def python_environment(tmp_path_factory: pytest.TempPathFactory) -> Iterator[None]:
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WAVEFUZZ_PYTHON", sys.executable)
        patch.setenv("TRITON_CACHE_DIR", str(tmp_path_factory.mktemp("triton")))
        yield
