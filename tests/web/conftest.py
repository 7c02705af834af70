import shutil

import numpy as np
import pytest
from footage import decode, pan, photo, sample_clip, serving, wait_for, write

ODD_NAME = "<img src=x onerror=alert(1)> & \udcff.mp4"


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """A server on a folder. The programme shows coffee, a rocket and bricks, for six seconds each."""
    folder = tmp_path_factory.mktemp("site")
    shots = [frame for name in ("coffee", "rocket", "bricks") for frame in pan(name, 6)]
    write(folder / "programme.mkv", shots, codec="libx265", sound=np.sin(np.arange(48000 * 9) / 20))
    write(folder / "pets.mp4", pan("motorcycle", 2) + pan("cat", 3))
    write(folder / "a.mp4", pan("astronaut", 2)).rename(folder / ODD_NAME)
    shutil.copy(sample_clip("bikes"), folder / "bikes.mp4")
    write(folder / "excerpt.avi", decode(folder / "bikes.mp4")[100:200], codec="mpeg4")
    (folder / "broken.mp4").touch()
    library = tmp_path_factory.mktemp("served") / "library"
    with serving(folder, "--library", library) as (process, client):
        wait_for(lambda: (client.get("/api/library").json()["status"] or {}).get("videos") == 5)
        client.folder, client.library, client.process = folder, library, process
        yield client


@pytest.fixture
def crossings(folder):
    """A box crosses the frame, once in each direction."""
    frames = np.full((50, 240, 320, 3), 210, np.uint8)
    frames[:, 192:] = 120
    for number, frame in enumerate(frames):
        frame[96:180, 50 + 4 * number :][:, :38] = photo("cat", 38, 84) // 2
    write(folder / "rightward.mp4", frames)
    write(folder / "leftward.mp4", frames[::-1])
    return folder
