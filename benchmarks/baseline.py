"""The usual way to index video: OpenCV reads every frame, and one a second goes through SigLIP2 in PyTorch.

Usage: baseline.py FOLDER OUT.npz          index; OUT maps each file's relative path to its unit vectors
       baseline.py --texts IN.json OUT.npy embed a list of texts
       baseline.py --pixels IN.npy OUT.npy embed 224 x 224 RGB pictures
It runs in an environment of its own, which `make benchmark` sets up.
"""

import json
import os
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

import cv2
import numpy as np
import torch
from transformers import SiglipVisionModel

MODEL = os.environ.get("SHOTSEEK_MODEL", "google/siglip2-base-patch16-224")


def sampled(folder: Path) -> Iterator[tuple[str, np.ndarray]]:
    for path in sorted(folder.rglob("*")):
        if path.suffix.lower() in (".avi", ".mkv", ".mov", ".mp4", ".webm"):
            video = cv2.VideoCapture(str(path))
            rate = max(1, round(video.get(cv2.CAP_PROP_FPS)))
            for number, _ in enumerate(iter(video.grab, False)):
                if number % rate == rate // 2:
                    picture = cv2.resize(video.retrieve()[1], (224, 224), interpolation=cv2.INTER_AREA)
                    yield str(path.relative_to(folder)), picture[..., ::-1]


@torch.inference_mode()
def embed(model: SiglipVisionModel, pictures: Sequence[np.ndarray]) -> np.ndarray:
    pixels = torch.from_numpy(np.stack(pictures)).permute(0, 3, 1, 2) / 127.5 - 1
    return torch.nn.functional.normalize(model(pixel_values=pixels).pooler_output).numpy()


@torch.inference_mode()
def embed_texts(texts: list[str]) -> np.ndarray:
    from transformers import AutoTokenizer, SiglipTextModel

    tokenizer, model = AutoTokenizer.from_pretrained(MODEL), SiglipTextModel.from_pretrained(MODEL).eval()
    lowered = [text.lower() for text in texts]
    ids = tokenizer(lowered, padding="max_length", truncation=True, max_length=64, return_tensors="pt").input_ids
    return torch.nn.functional.normalize(torch.cat([model(part).pooler_output for part in ids.split(16)])).numpy()


def main(first: str, second: str, third: str = "") -> None:
    if first == "--texts":
        np.save(third, embed_texts(json.loads(Path(second).read_text())))
        return
    model = SiglipVisionModel.from_pretrained(MODEL).eval()
    if first == "--pixels":
        np.save(third, embed(model, list(np.load(second))))
        return
    vectors, frames = defaultdict(list), sampled(Path(first))
    while batch := list(islice(frames, 16)):
        for (name, _), vector in zip(batch, embed(model, [picture for _, picture in batch]), strict=True):
            vectors[name].append(vector)
    np.savez(second, **vectors)


if __name__ == "__main__":
    main(*sys.argv[1:])
