import os
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def outside_data():
    """The folder of other people's pictures, which is not part of the project."""
    folder = os.environ.get("FOLDSTATION_TEST_DATA")
    if not folder:
        pytest.skip("FOLDSTATION_TEST_DATA is not set")
    return Path(folder)


@pytest.fixture(autouse=True)
def own_user_folders(tmp_path, tmp_path_factory, monkeypatch):
    """Keeps sessions, settings and device locks out of the real user's folders."""
    for name in ("XDG_DATA_HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_STATE_HOME"):
        monkeypatch.setenv(name, str(tmp_path / name.lower()))
    monkeypatch.setenv("FOLDSTATION_LOCKS", str(tmp_path_factory.mktemp("locks")))
