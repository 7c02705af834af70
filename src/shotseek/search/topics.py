"""What an archive is about: clusters of its key frames, named by the stock phrases that suit them."""

import cv2
import numpy as np

from shotseek.arrays import unit
from shotseek.channels.semantic.channel import Semantic, vectors_of
from shotseek.models.siglip2 import model
from shotseek.results import Moment, Topic
from shotseek.search.browse import hit_of
from shotseek.search.plan import built_channel
from shotseek.store.reader import Snapshot

_SAMPLE, _MOST, _FRAMES_A_TOPIC = 2000, 24, 12


def topics(snapshot: Snapshot) -> list[Topic]:
    """From a sample of the key frames. The largest comes first."""
    build, rng = built_channel(snapshot, Semantic.name).build, np.random.default_rng(0)
    rows = snapshot.dataset(build).count_rows()
    if not rows:
        return []
    table = snapshot.dataset(build).take(
        np.sort(rng.choice(rows, min(rows, _SAMPLE), replace=False)), ["video", "time", "vector"]
    )
    vectors, count = vectors_of(table), min(_MOST, 1 + len(table) // _FRAMES_A_TOPIC)
    cv2.setRNGSeed(0)
    centred, start = unit(vectors - vectors.mean(axis=0)), np.zeros((len(table), 1), np.int32)
    labels = cv2.kmeans(centred, count, start, (cv2.TERM_CRITERIA_MAX_ITER, 12, 0), 1, cv2.KMEANS_PP_CENTERS)[1].ravel()
    found: dict[str, Topic] = {}
    for label in np.argsort(-np.bincount(labels), kind="stable")[: len(set(labels))]:
        members = np.flatnonzero(labels == label)
        phrase = int((model.phrase_vectors() @ (vectors[members].mean(axis=0) - vectors.mean(axis=0) / 2)).argmax())
        best = table.slice(members[(vectors[members] @ model.phrase_vectors()[phrase]).argmax()], 1).to_pylist()[0]
        name, share = model.phrases()[phrase], len(members) / len(table)
        if name in found:
            found[name] = Topic(name, found[name].share + share, found[name].example)
        elif best["video"] in snapshot.files_of:
            shot = snapshot.video(best["video"]).segmentation.passage(best["time"])
            found[name] = Topic(name, share, hit_of(snapshot, Moment(best["video"], *shot, best["time"])))
    return sorted(found.values(), key=lambda topic: -topic.share)
