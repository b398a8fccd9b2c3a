from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    """No test reads or writes the real home folder, or downloads from a publisher."""
    monkeypatch.setenv("DUALSVDAE_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("DUALSVDAE_DATASETS", str(SHARED / "datasets"))


@pytest.fixture(scope="session")
def shared():
    """The folder of public graphs and real files beside the checkout."""
    if not SHARED.is_dir():
        pytest.skip("needs the public data in ../shared")
    return SHARED
