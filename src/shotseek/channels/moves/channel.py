"""What the `action` and `depth` channels have in common: their rows, fits and matchers."""

from collections.abc import Mapping
from typing import ClassVar

from shotseek.arrays import Array
from shotseek.channels.moves.bags import Bag, BagMatcher
from shotseek.channels.moves.sequences import SequenceMatcher, Sequences
from shotseek.channels.protocol import Channel, Query, Rows
from shotseek.errors import LibraryError, NothingToMatchError, UsageError
from shotseek.query.protocol import Setting


class MovesChannel(Channel):
    """A channel whose rows are sequences of moments, with a bag of words for its published method."""

    sequences: ClassVar[Sequences]
    descriptor_length: ClassVar[int]
    kinds: ClassVar[tuple[str, ...]] = ()
    """Names for the kinds of rows, if there are several. Rows of different kinds are never compared."""
    priors: ClassVar[tuple[float, ...]] = (1,)
    """In fusion, by kind."""
    has_paper_rows = True
    fit_defaults: ClassVar[Mapping[str, Setting]] = {"words": 256}

    def check(self) -> None:
        if not 2 <= int(self.settings["words"]) <= 4096:
            raise UsageError(f"{self.name}.words must be from 2 to 4096, not {self.settings['words']}")

    def _bag(self, rows: Rows) -> Bag:
        return Bag(rows, self.descriptor_length, int(self.settings["words"]))

    def fit(self, rows: Rows) -> Mapping[str, Array]:
        return self.sequences.fit(rows) | self._bag(rows).fit()

    def matcher(self, query: Query, rows: Rows) -> SequenceMatcher | BagMatcher | None:
        if query.clip is None:
            return None
        own = query.clip.rows[self.name]
        details = {"from": self.kinds[own["kind"][0].as_py()]} if self.kinds and len(own) else {}
        if query.method == "paper" and sum(own["count"].to_pylist()):
            if rows.fit.get("size") != self.settings["words"]:
                setting = f"{self.name}.words={self.settings['words']}"
                raise LibraryError(f"that dictionary is not fitted: run shotseek index FOLDER --set {setting}")
            return self._bag(rows).matcher(own, details)
        if (
            query.method == "best"
            and len(own)
            and (matcher := SequenceMatcher(self.sequences, own, rows, details, self.priors)).moves
        ):
            return matcher
        raise NothingToMatchError("no motion was found in the clip")
