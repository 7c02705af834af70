"""Render a synthetic set of stereo videos, in which only depth tells the classes apart.

    python benchmarks/solids.py FOLDER [VIDEOS_A_CLASS] [SEED]

Each video shows one solid, at a random size, place and pose, that drifts and turns in front of a wall. Solid and wall
get the same kind of random texture and no shading, so one eye sees next to nothing.
FOLDER/labels.csv is for `shotseek eval`.
"""

import sys
from multiprocessing import Pool
from pathlib import Path

import av
import cv2
import numpy as np
from scipy.spatial.transform import Rotation

WIDTH, HEIGHT, RATE, FRAMES = 320, 240, 4, 8
FOCAL, BASELINE, WALL = 330.0, 0.6, 10.0

# Each gives at most the distance from a point to the solid, and is negative inside it.
SOLIDS = {
    "ball": lambda x, y, z: np.sqrt(x * x + y * y + z * z) - 0.9,
    "cube": lambda x, y, z: np.maximum(np.maximum(abs(x), abs(y)), abs(z)) - 0.62,
    "cylinder": lambda x, y, z: np.maximum(np.sqrt(x * x + z * z) - 0.45, abs(y) - 1),
    "cone": lambda x, y, z: np.maximum(0.92 * np.sqrt(x * x + z * z) - 0.39 * (y + 1.1), y - 0.7),
    "ring": lambda x, y, z: np.sqrt((np.sqrt(x * x + y * y) - 0.8) ** 2 + z * z) - 0.3,
    "cross": lambda x, y, z: np.maximum(
        np.maximum(np.minimum(abs(x), abs(y)) - 0.27, np.maximum(abs(x), abs(y)) - 1), abs(z) - 0.27
    ),
}


def texture_pair(rng):
    """Two draws of one kind of noise: three random grains, between two random colours."""
    grains, dark, light = rng.integers([8, 40, 120], [30, 90, 220]), rng.uniform(0, 110, 3), rng.uniform(130, 255, 3)
    noises = [sum(cv2.resize(rng.normal(size=(n, n)), (512, 512)) for n in grains) for _ in range(2)]
    return [(dark + (light - dark) * np.clip(0.5 + noise / 4, 0, 1)[..., None]).astype(np.uint8) for noise in noises]


def view(solid, centre, size, turn, textures, eye):
    """One eye's picture, by marching each ray to the solid. The cameras are parallel, and agree at the wall."""
    u, v = np.meshgrid(np.arange(WIDTH, dtype=np.float32), np.arange(HEIGHT, dtype=np.float32))
    picture = textures[0][:HEIGHT, :WIDTH].copy()
    rays = np.stack([(u - WIDTH / 2) / FOCAL - eye / WALL, (v - HEIGHT / 2) / FOCAL, np.ones_like(u)], -1)
    rays = (rays / np.linalg.norm(rays, axis=-1, keepdims=True)).reshape(-1, 3) @ turn
    origin = (np.array([eye, 0, 0]) - centre) @ turn / size
    nearest = -rays @ origin
    live = np.flatnonzero(origin @ origin - nearest**2 < 1.2**2)
    rays = rays[live].T.astype(np.float32)
    points = (origin[:, None] + rays * (nearest[live] - 1.2)).astype(np.float32)
    for _ in range(24):
        points += rays * np.minimum(gaps := solid(*points), 1)
    x, y, z = turn @ points[:, gaps < 0.02] * size + centre[:, None]
    # The texture is thrown from between the eyes, so that its grain gives no slope away.
    rows, columns = (
        np.rint(256 + FOCAL * (a / z - b / centre[2])).astype(int) for a, b in ((y, centre[1]), (x, centre[0]))
    )
    picture.reshape(-1, 3)[live[gaps < 0.02]] = textures[1][rows % 512, columns % 512]
    return picture


def pairs(name, seed, frames=FRAMES):
    """Each frame's left and right pictures. The solid is tipped by up to 45 degrees, and spun by any angle."""
    rng = np.random.default_rng(seed)
    textures, size = texture_pair(rng), rng.uniform(0.8, 1.35)
    centre, drift = np.array([rng.uniform(-1.1, 1.1), rng.uniform(-0.5, 0.5), rng.uniform(5.5, 7)]), rng.normal(size=3)
    angles, spin = rng.uniform([-180, -45, -45], [180, 45, 45]), rng.normal(size=3)
    for number in range(frames):
        turn = Rotation.from_euler("ZYX", angles + spin * number, degrees=True).as_matrix()
        place = centre + 0.012 * drift * number
        yield [view(SOLIDS[name], place, size, turn, textures, eye) for eye in (-BASELINE / 2, BASELINE / 2)]


def render(path, name, seed):
    with av.open(str(path), "w") as output:
        stream = output.add_stream("libx264", RATE, {"crf": "20", "preset": "veryfast"})
        stream.width, stream.height = 2 * WIDTH, HEIGHT
        for pair in pairs(name, seed):
            output.mux(stream.encode(av.VideoFrame.from_ndarray(np.hstack(pair))))
        output.mux(stream.encode())


def make(folder, each=33, seed=0):
    folder.mkdir(parents=True, exist_ok=True)
    jobs = [(folder / f"{n:03}.SBS.mp4", name, [seed, n]) for n, name in enumerate(list(SOLIDS) * each)]
    with Pool() as pool:
        pool.starmap(render, jobs)
    (folder / "labels.csv").write_text("path,label\n" + "".join(f"{path.name},{name}\n" for path, name, _ in jobs))


if __name__ == "__main__":
    make(Path(sys.argv[1]), *map(int, sys.argv[2:]))
