"""The words that a library holds of one video."""

from shotseek.channels import registry
from shotseek.channels.words.channel import Passages
from shotseek.channels.words.passages import HEADING
from shotseek.results import Line
from shotseek.store.reader import Snapshot


def transcript(snapshot: Snapshot, video: str) -> list[Line]:
    """From every channel of words, in time order."""
    lines = []
    for name, settings in snapshot.manifest.channels.items():
        if registry.is_available(name) and isinstance(channel := registry.create(name, settings), Passages):
            for table in snapshot.rows_of(channel.build, [video]).values():
                rows = table.select(["time", "end", "text", "track"]).to_pylist()
                lines += [Line(row["time"], row["end"], row["text"], name) for row in rows if row["track"] != HEADING]
    return sorted(lines, key=lambda line: line.start)
