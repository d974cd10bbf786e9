"""Each command runs in a folder of its own, which holds the example."""

import pytest
from support import TILE


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "tile.s").write_text(TILE)
    return tmp_path
