from datetime import UTC, datetime
from pathlib import Path
from types import SimpleNamespace

import pytest
from footage import pan, sample_clip, write
from hypothesis import settings

from shotseek import Library
from shotseek.channels import registry
from shotseek.models.siglip2.model import converted_folder
from shotseek.query import registry as parts_registry
from shotseek.workers.pool import Pool

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def model():
    return converted_folder()


@pytest.fixture(autouse=True)
def own_default_library(tmp_path, monkeypatch):
    monkeypatch.setenv("SHOTSEEK_LIBRARY", str(tmp_path / "library"))


@pytest.fixture
def library(tmp_path):
    return Library(tmp_path / "library")


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "videos").mkdir()
    return tmp_path / "videos"


@pytest.fixture(scope="session")
def videos(tmp_path_factory):
    """Read-only. The programme shows coffee, a rocket and a motorcycle for two seconds each."""
    folder = tmp_path_factory.mktemp("videos")

    def dated(year):
        return lambda output, stream: output.metadata.update(creation_time=datetime(year, 6, 1, tzinfo=UTC).isoformat())

    write(folder / "2019" / "cat.mp4", pan("cat", 3), prepare=dated(2019))
    write(folder / "2021" / "astronaut [raw].mov", pan("astronaut", 3), prepare=dated(2021))
    write(folder / "programme.mkv", pan("coffee", 2) + pan("rocket", 2) + pan("motorcycle", 2), prepare=dated(2023))
    for name in ("bigbuckbunny", "bikes", "carphone_pristine"):
        (folder / f"{name}.mp4").write_bytes(sample_clip(name).read_bytes())
    return folder


@pytest.fixture(scope="session")
def indexed(videos, tmp_path_factory):
    """Read-only."""
    library = Library(tmp_path_factory.mktemp("indexed") / "library")
    assert library.index(videos).indexed == 6
    return library


@pytest.fixture
def outside_channels(monkeypatch):
    """Put the example package where Python finds installed ones."""
    monkeypatch.syspath_prepend(Path(__file__).with_name("outside"))
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).with_name("outside")))
    caches = (registry.available, parts_registry.kinds)
    for cache in caches:
        cache.cache_clear()
    yield
    for cache in caches:
        cache.cache_clear()


@pytest.fixture(scope="session")
def _pool():
    pool = Pool(2)
    yield pool
    pool.close()


@pytest.fixture
def shared_pool(_pool, monkeypatch):
    """Index on workers that have the model loaded already, for tests that index many times."""
    lasting = SimpleNamespace(size=2, prepare=_pool.prepare, submit=_pool.submit, close=lambda: None)
    monkeypatch.setattr("shotseek.library.Pool", lambda size: lasting)
