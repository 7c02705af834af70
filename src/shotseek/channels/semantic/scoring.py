"""Score groups of key-frame vectors, one group a span, against text, a picture or a clip. Scores are about 0 to 1."""

from dataclasses import dataclass

import numpy as np

from shotseek.arrays import Array, logistic, unit
from shotseek.channels.semantic.calibration import calibration
from shotseek.features.neighbours import with_neighbours
from shotseek.models.siglip2 import model

TEXT_SCALE = 6.0
"""Text and pictures never come closer than a cosine of about 0.2. This puts their scores on the scale of the others."""
_POOLED_FRAMES = 8
_POOLING_TEMPERATURE = 0.05
_BANK_NEIGHBOURS, HUBNESS_SHARE = 16, 0.8
_LAYOUT_SHARE = 0.8
_PLACES_SHARE = 0.25
"""For a picture. Chosen on `edited`, whose programmes mirror each other."""
_ASKS_FOR_BLANK, _BLANK_PENALTY = 0.965, 0.5
_NEIGHBOURS, _GRAPH_SPANS = 3, 500


@dataclass(frozen=True)
class Verdict:
    """The score and the relevance of each group."""

    scores: Array
    relevance: Array
    frames: list[Array]
    """For each group, the score of each of its frames."""


def centre(videos: list[Array]) -> Array:
    """What the library's pictures have in common. It is shrunk for a small library, whose mean is its own content."""
    means = np.array([vectors.mean(axis=0) for vectors in videos])
    return np.asarray(means.sum(axis=0) / (len(means) + 4), np.float32)


def _pool(vectors: Array, scores: Array, temperature: float) -> Array:
    """The mean of the best frames, weighted toward those that match best."""
    best = np.argsort(-scores, kind="stable")[:_POOLED_FRAMES]
    return unit(np.exp((scores[best] - scores[best[0]]) / temperature) @ vectors[best])


def hubness(vectors: Array, phrases: Array) -> Array:
    """How well each picture matches the stock phrases that suit it best."""
    return np.asarray(np.partition(vectors @ phrases.T, -_BANK_NEIGHBOURS, axis=1)[:, -_BANK_NEIGHBOURS:].mean(axis=1))


def _blankness(vectors: Array) -> Array:
    """From 0 to 1: how surely each picture shows nothing."""
    return np.asarray(np.clip(((vectors @ model.blank_vectors().T).max(axis=1) - 0.82) / 0.08, 0, 1))


def by_text(text: Array, groups: list[Array], *, alone: bool = False) -> Verdict:
    """Some pictures lie near every text, so each is judged against the stock phrases that suit it best.

    A group's relevance is that of its best frame, so a video is as relevant as its best shot. Unless each is
    judged `alone`, one that falls far short of the best group is probably a near miss.
    """
    phrases, known = model.phrase_vectors(), calibration()
    frames = [vectors @ text for vectors in groups]
    pooled = np.array([_pool(v, s, _POOLING_TEMPERATURE) for v, s in zip(groups, frames, strict=True)])
    scores = 0.25 + TEXT_SCALE * (pooled @ text - HUBNESS_SHARE * hubness(pooled, phrases))
    best = np.array([vectors[own.argmax()] for vectors, own in zip(groups, frames, strict=True)])
    rivals = hubness(best, phrases)
    own = best @ text - HUBNESS_SHARE * rivals
    # A blank picture is a little like every vague text, and no answer to one.
    wants_blank = (known.blank_texts @ text).max() > _ASKS_FOR_BLANK
    blank = _blankness(best)
    shunned = blank * (not wants_blank)
    relevance = known.relevance(text, best, rivals, np.maximum((own - shunned).max() - own, 0) * (not alone)) * (
        1 - shunned
    )
    relevance = np.maximum(relevance, blank * wants_blank * 0.9)
    return Verdict(scores - _BLANK_PENALTY * shunned, relevance, [TEXT_SCALE * scores for scores in frames])


def by_image(image: Array, layout: Array, groups: list[Array], layouts: list[Array], centre: Array) -> Verdict:
    """Each group scores as its frame that is nearest the picture.

    Where things are tells a picture from its mirror image.
    """
    query, signs = unit(image - centre), np.packbits(layout > 0)
    agreement = [1 - np.bitwise_count(own.astype(np.uint8) ^ signs).mean(axis=1) / 4 for own in layouts]
    frames = [
        (1 - _PLACES_SHARE) * (unit(vectors - centre) @ query) + _PLACES_SHARE * same
        for vectors, same in zip(groups, agreement, strict=True)
    ]
    relevance = logistic((np.array([(vectors @ image).max() for vectors in groups]) - 0.72) / 0.04)
    best = np.array([vectors[scores.argmax()] for vectors, scores in zip(groups, frames, strict=True)])
    shunned = _blankness(best) * (1 - _blankness(image[None]))
    scores = np.array([scores.max() for scores in frames]) - _BLANK_PENALTY * shunned
    return Verdict(scores, relevance * (1 - shunned), frames)


def by_drawing(drawing: Array, layout: Array, groups: list[Array], layouts: list[Array], centre: Array) -> Verdict:
    """What it shows counts most. Where things are is brought to that score's scale, and added."""
    frames = [unit(vectors - centre) @ drawing for vectors in groups]
    relevance = logistic((np.array([scores.max() for scores in frames]) - 0.1) / 0.03)
    places = [np.unpackbits(signs.astype(np.uint8), axis=1) @ layout for signs in layouts]
    everywhere = np.concatenate(places)
    scale = _LAYOUT_SHARE * np.concatenate(frames).std() / (everywhere.std() + 1e-9)
    frames = [scores + scale * (own - everywhere.mean()) for scores, own in zip(frames, places, strict=True)]
    return Verdict(np.array([scores.max() for scores in frames]), relevance, frames)


def by_clip(clip: Array, groups: list[Array], centre: Array) -> Verdict:
    """Half the score compares the two directly. Half compares each averaged with its nearest spans."""
    mean = unit(clip.mean(axis=0))
    frames = [unit(vectors - centre) @ unit(mean - centre) for vectors in groups]
    pooled = np.array([_pool(v, s, 1.0) for v, s in zip(groups, frames, strict=True)])
    query, spans = calibration().whitened(mean - centre), calibration().whitened(pooled - centre)
    scores = spans @ query
    if len(spans) > 4 * _NEIGHBOURS:
        best = np.argsort(-scores, kind="stable")[:_GRAPH_SPANS]
        smoothed = with_neighbours(np.vstack([query, spans[best]]), _NEIGHBOURS)
        scores[best] = (scores[best] + smoothed[1:] @ smoothed[0]) / 2
    return Verdict(scores, logistic((pooled @ mean - 0.75) / 0.04), frames)
