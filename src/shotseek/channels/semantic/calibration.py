"""What the model's vectors are like on footage in general, and from that the chance that a text fits a picture.

`benchmarks/fit_relevance.py` fits all of it, and writes the file that lies beside the model.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from shotseek.arrays import Array, logistic, unit
from shotseek.models.siglip2 import model

FILE = Path(model.__file__).with_name("calibration.npz")
_WHITENING = 0.3
"""The power of each direction's variance by which it is shrunk. On exercises, 0.15 to 0.5 do about as well."""
_RIVAL_SUBJECTS, _LIKE_TEXTS = 8, 3
_SAME_SUBJECT = 0.03
"""A text takes on a subject's prior by e to the minus its distance over this. Two subjects lie 0.06 apart or more."""
_FURTHEST = 4
"""Features are clipped at so many deviations, as a quadratic fit says nothing of what it has not seen."""


@dataclass(frozen=True)
class Calibration:
    """The arrays of that file."""

    mean: Array
    directions: Array
    variances: Array
    """Of pictures' vectors, along their principal `directions`."""
    subjects: Array
    """The vectors of some hundreds of one-word subjects."""
    priors: Array
    """The logarithm of how often captions name each."""
    blank_texts: Array
    """The vectors of some ways to ask for a blank picture."""
    centres: Array
    scales: Array
    weights: Array

    def whitened(self, centred: Array) -> Array:
        """Unit vectors in which the few directions that vary most, such as who and where, no longer swamp the rest."""
        shrunk = (1 + self.variances / (self.variances.sum() / len(self.mean))) ** -_WHITENING
        return unit(centred + ((centred @ self.directions.T) * (shrunk - 1)) @ self.directions)

    def features(self, text: Array, pictures: Array, rivals: Array, gaps: Array) -> Array:
        """A row for each picture, given its hubness and how far its score lies under the best in the search."""
        match, subjects = pictures @ text, self.subjects @ text
        spread = np.sqrt(np.square(self.directions @ text) @ self.variances)
        alike = np.concatenate([model.phrase_vectors() @ text, subjects])
        columns = (
            match,
            (match - self.mean @ text) / spread,
            rivals,
            np.sort(pictures @ self.subjects.T)[:, -_RIVAL_SUBJECTS:].mean(axis=1),
            gaps,
            np.sort(alike)[-_LIKE_TEXTS - 1 : -1].mean(),
            subjects.mean(),
            (np.exp((subjects - 1) / _SAME_SUBJECT) * self.priors).max(),
        )
        return np.column_stack(np.broadcast_arrays(*columns))

    def terms(self, features: Array) -> Array:
        """The standardised features, a constant, and the products of each pair."""
        standard = ((features - self.centres) / self.scales).clip(-_FURTHEST, [np.inf, np.inf, *[_FURTHEST] * 6])
        first, second = np.triu_indices(len(self.centres))
        bounded = standard.clip(-_FURTHEST, _FURTHEST)
        return np.column_stack([standard, np.ones(len(standard)), bounded[:, first] * bounded[:, second]])

    def relevance(self, text: Array, pictures: Array, rivals: Array, gaps: Array) -> Array:
        """For each picture, the chance that it shows what the text says."""
        return logistic(self.terms(self.features(text, pictures, rivals, gaps)) @ self.weights)


@cache
def calibration() -> Calibration:
    """The one that comes with the model."""
    with np.load(FILE) as arrays:
        return Calibration(**{name: values.astype(np.float32) for name, values in arrays.items()})
