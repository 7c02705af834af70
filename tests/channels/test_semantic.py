import os
import subprocess
import sys
from pathlib import Path

import numpy as np
from footage import photo, run, still, write

from shotseek.channels.semantic.channel import embed
from shotseek.models.siglip2.model import REPOSITORY, REVISION, text_tower, vision_tower


def test_stored_vectors_are_those_of_the_key_frames(indexed, videos):
    vectors = indexed.vectors(videos / "programme.mkv")
    assert vectors.shape == (3, 768)
    assert np.allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-3)
    photos = np.array([embed(photo(name)) for name in ("coffee", "rocket", "motorcycle")])
    assert list((vectors @ photos.T).argmax(axis=1)) == [0, 1, 2]


def test_bars_do_not_change_a_vector():
    assert embed(np.pad(photo("cat"), [(0, 0), (200, 200), (0, 0)])) @ embed(photo("cat")) > 0.999


def test_with_no_model_and_no_network_it_says_what_to_fetch(folder, tmp_path):
    write(folder / "a.mp4", still("cat", 0.2))
    bare = {
        "SHOTSEEK_CACHE": str(tmp_path / "c"),
        "HF_HUB_CACHE": str(tmp_path / "h"),
        "HF_HUB_OFFLINE": "1",
        "SHOTSEEK_MODEL": "",
    }
    message = run("index", folder, status=1, env=os.environ | bare).stderr
    assert all(word in message for word in ("model.safetensors", "tokenizer.model", REPOSITORY, "SHOTSEEK_MODEL"))


def test_two_processes_convert_a_local_model_once(tmp_path):
    from huggingface_hub import hf_hub_download

    source = os.environ.get("SHOTSEEK_MODEL")
    source = source or str(Path(hf_hub_download(REPOSITORY, "model.safetensors", revision=REVISION)).parent)
    script = "import logging; logging.basicConfig(level='INFO'); from shotseek.models.siglip2 import model;"
    script += "print(model.text_tower().embed('a cat')[:4])"
    env = os.environ | {"SHOTSEEK_CACHE": str(tmp_path), "SHOTSEEK_MODEL": source, "HF_HUB_OFFLINE": "1"}
    both = [
        subprocess.Popen([sys.executable, "-c", script], env=env, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        for _ in "ab"
    ]
    (first, first_log), (second, second_log) = (process.communicate() for process in both)
    assert first == second != b""
    assert (first_log + second_log).count(b"Converting") == 1


def test_the_graph_gives_the_vectors_of_the_published_model():
    """The reference is from transformers, in float32."""
    reference = np.load(Path(__file__).with_name("siglip2-reference.npz"))
    assert vision_tower().embed(photo("cat", 224, 224)) @ reference["picture"] > 0.99
    assert text_tower().embed("a cat on a sofa") @ reference["text"] > 0.99
