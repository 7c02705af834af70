"""An example of a new part of a query and a new input: `--seconds 3` finds the videos that last about that long."""

from dataclasses import dataclass

import pyarrow as pa

from shotseek.channels import Channel, Evidence, Input, Span
from shotseek.query import Option, Part


@dataclass(frozen=True)
class Seconds(Part):
    wanted: float
    name = "seconds"
    options = (Option("seconds", "time", "Find videos that last this long."),)

    @classmethod
    def from_options(cls, given):
        return [cls(float(given["seconds"]))] if "seconds" in given else []


class Header(Input):
    def feed(self, segment, describer):
        return describer(segment.segmentation.end), []


class Length(Channel):
    name = "length"
    schema = pa.schema({"time": pa.float64(), "start": pa.float64(), "end": pa.float64(), "whole": pa.int64()})
    indexes = {"whole": "hash"}  # noqa: RUF012
    parts = frozenset({"seconds"})
    input = Header()
    sparse = True

    def describer(self):
        return lambda end: pa.table([[0.0], [0.0], [end], [round(end)]], schema=self.schema)

    def matcher(self, query, rows):
        return Matches(rows.equal_to("whole", [round(query.value.wanted)], ["start", "end"]).to_pylist())


class Matches:
    def __init__(self, rows):
        self.spans = {row["video"]: Span(row["video"], row["start"], row["end"]) for row in rows}

    def candidates(self, count):
        return list(self.spans.values())[:count]

    def score(self, spans):
        return [Evidence(1, span.start, relevance=0.99) if span.video in self.spans else None for span in spans]
