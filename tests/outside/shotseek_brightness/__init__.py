"""An example of a channel in a package of its own: it finds shots that are as bright as a picture."""

import os
import signal
import time

import pyarrow as pa

from shotseek.channels import Channel, Evidence, Needs


class Brightness(Channel):
    name = "brightness"
    schema = pa.schema({"time": pa.float64(), "level": pa.float64(), "key": pa.bool_()})
    parts = frozenset({"image"})
    needs = Needs(side=64, rate=25, exact=True)
    build_defaults = {"gain": 1.0}  # noqa: RUF012

    def describer(self):
        return Meter(self.settings["gain"])

    def matcher(self, query, rows):
        return Comparer(query.image.mean() * self.settings["gain"], rows)


class Meter:
    def __init__(self, gain):
        self.gain, self.rows = gain, []

    def push(self, frame):
        self.rows.append({"time": frame.time, "level": frame.glance.mean() * self.gain, "key": frame.key})

    def finish(self, end):
        return pa.Table.from_pylist(self.rows, Brightness.schema)


class Comparer:
    def __init__(self, level, rows):
        tables = rows.of(rows.videos())
        self.gaps = sorted((abs(r["level"] - level), v, r["time"]) for v in tables for r in tables[v].to_pylist())

    def candidates(self, count):
        return [(video, time) for _, video, time in self.gaps[:count]]

    def score(self, spans):
        return [self.best(span) for span in spans]

    def best(self, span):
        inside = (
            (gap, time) for gap, video, time in self.gaps if video == span.video and span.start <= time < span.end
        )
        return next((Evidence(1 - gap / 255, time) for gap, time in inside), None)


class Faulty(Brightness):
    """On video that is 128 pixels wide, does to its worker what the variable FAULT says."""

    name = "faulty"

    def describer(self):
        return FaultyMeter(1.0)


class FaultyMeter(Meter):
    def push(self, frame):
        fault = os.environ.get("FAULT") if frame.size[0] == 128 else None
        if fault == "stall":
            time.sleep(600)
        elif fault == "bug":
            raise KeyError("a slip")
        elif fault:
            signal.raise_signal(getattr(signal, fault))
        super().push(frame)
