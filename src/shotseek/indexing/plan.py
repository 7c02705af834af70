"""Work out what a file needs: whether it has changed, which builds its video lacks, and in what order to make them."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import pyarrow as pa
import xxhash

from shotseek.channels.protocol import Channel, Stage
from shotseek.fs.listing import Listing
from shotseek.fs.paths import Place, locate
from shotseek.indexing.tasks import Identify, Identity
from shotseek.media.depth import depth_beside, depth_stamp
from shotseek.media.identity import variant_id
from shotseek.media.packing import name_tag
from shotseek.store.catalog import Built, FileRecord, VideoRecord
from shotseek.store.writer import Writer


@dataclass(frozen=True)
class Sources:
    """The files beside a video that one channel reads."""

    files: tuple[Place, ...] = ()
    stamp: str = ""


@dataclass(frozen=True)
class Pass:
    """Channels that are built from one reading of a video, and committed together."""

    channels: tuple[Channel, ...]
    sources: Sources = Sources()

    @property
    def stage(self) -> Stage:
        """When it is due."""
        return self.channels[0].stage


class Planner:
    """Knows the run's channels, and what lies beside each file."""

    def __init__(self, writer: Writer, channels: Sequence[Channel], *, retry: bool, quick: bool) -> None:
        self._writer, self._before, self._retry, self._quick = writer, writer.snapshot, retry, quick
        self._channels = {channel.build: channel for channel in channels}
        self._listing = Listing()
        self._reads_depth = any(channel.needs.depth for channel in channels)
        self.takes_sound = any(channel.reads_sound for channel in channels)
        self._depth_of: dict[str, str | None] = {}
        self._paths: dict[str, set[str]] = defaultdict(set)
        for file in self._before.files:
            self._paths[file.video or ""].add(file.path)
        self._samples: dict[int, dict[str, str | None]] = defaultdict(dict)
        """Of the files of each size, by path. Those of this run that are not yet opened have none."""
        for file in self._before.files:
            if file.video and file.video not in self._before.provisional:
                self._samples[file.size][file.id] = file.sample

    def _depth(self, file: FileRecord) -> Place | None:
        return depth_beside(locate(file.path), self._listing) if self._reads_depth else None

    def stamped(self, file: FileRecord) -> FileRecord:
        """The file with its depth and its stereo layout noted, so that a change of either makes it a changed file."""
        said = (
            self._writer.manifest.layout_override(file.path),
            name_tag(file.path.replace("\\", "/").rpartition("/")[2]),
        )
        return file._replace(depth=depth_stamp(self._depth(file)), stereo=" ".join(map(str, filter(None, said))))

    def identify(self, file: FileRecord, record: FileRecord | None, vanished: Sequence[FileRecord]) -> Identify:
        """The task for a file that has this record, or may be one of some that have vanished under a new name."""
        moved = {
            r.sample: r.video
            for r in vanished
            if r.video and r.stereo == file.stereo and not (r.depth or r.warning) and self.is_built(r.video, file.path)
        }
        known = record if record and record.video and not file.depth else None
        known = known and known._replace(inode=file.inode, volume=file.volume)
        samples = list(self._samples[file.size].values())
        if known and known.video not in self._before.provisional:
            samples.append(known.sample)
        self._samples[file.size][file.path] = None
        twins = None if None in samples else frozenset(filter(None, samples))
        override = self._writer.manifest.layout_override(file.path)
        return Identify(file, moved, self._depth(file), override, known, self.takes_sound, self._quick, twins)

    def named(self, identity: Identity) -> Identity:
        """With the id by which the library knows these bytes, if it does."""
        self._samples[identity.file.size][identity.file.path] = identity.file.sample
        if identity.former_id in self._before.video_rows and identity.file.video not in self._before.video_rows:
            identity = replace(identity, file=identity.file._replace(video=identity.former_id))
        return self._told_apart(identity)

    def _told_apart(self, identity: Identity) -> Identity:
        """The same colour as another file's, but with other depth, is another video."""
        file, video = identity.file, identity.file.video or ""
        if self._reads_depth and video not in self._depth_of:
            shared = any(
                other.path != file.path and other.is_present() for other in self._before.files_of.get(video, ())
            )
            self._depth_of[video] = self._before.video(video).depth if shared else identity.depth_id
        if identity.depth_id not in (None, self._depth_of.get(video)):
            identity = replace(identity, file=file._replace(video=variant_id(video, identity.depth_id)))
        self._paths[identity.file.video or ""].add(file.path)
        return identity

    def is_built(self, video: str, path: str) -> bool:
        """Whether a video had every build before this run, and nothing beside it has changed."""
        return not any(
            self._lacks(channel, self._before.built(build).get(video), self._sources(channel, video, path), video)
            for build, channel in self._channels.items()
        )

    def failures(self, video: str) -> list[str]:
        """Why some channels failed on a video in an earlier run."""
        builds = (self._before.built(build).get(video) for build in self._channels)
        return [built.warning or "" for built in builds if built and built.state == "failed"]

    def record(self, video: str) -> VideoRecord | None:
        """What a video has that this run can build on. The full pass starts anew from a first one."""
        record = self._writer.video(video)
        return None if record and record.is_provisional and not self._quick else record

    def first_rows(self, video: str, planned: Pass) -> dict[str, pa.Table]:
        """By build, the rows of a video's first pass that its full pass can use again."""
        reusing = [
            channel.build for channel in planned.channels if channel.reuses_rows and video in self._before.provisional
        ]
        return {build: rows for build in reusing for rows in self._before.rows_of(build, [video]).values()}

    def passes(self, identity: Identity) -> list[Pass]:
        """What a video lacks now, the most useful first."""
        video, grouped = identity.file.video or "", defaultdict(list)
        record, stale_depth = self.record(video), self._has_other_depth(identity)
        for build, channel in self._channels.items():
            sources = self._sources(channel, video, identity.file.path)
            if self._lacks(channel, record.builds.get(build) if record else None, sources, video) or (
                stale_depth and channel.needs.depth
            ):
                grouped[channel.stage, channel.input and build, sources].append(channel)
        return sorted((Pass(tuple(channels), key[2]) for key, channels in grouped.items()), key=lambda each: each.stage)

    def _lacks(self, channel: Channel, built: Built | None, sources: Sources, video: str) -> bool:
        if (
            built is None
            or (built.state == "provisional" and not self._quick)
            or (built.state == "failed" and self._retry)
            or (built.state == "lean" and not channel.is_lean)
        ):
            return True
        if set(sources.stamp.split()) < set(built.source.split()):
            # What lay beside a copy that is offline now is not forgotten.
            return all(
                not file.offline and (file.is_present() or locate(file.path).parent.is_dir())
                for file in self._before.files_of.get(video, ())
            )
        return sources.stamp != built.source

    def _sources(self, channel: Channel, video: str, path: str) -> Sources:
        """Identical files share what lies beside any of them."""
        if channel.input is None:
            return Sources()
        found: dict[str, Place] = {}
        for each in sorted({path, *self._paths.get(video, ())}):
            for file in channel.input.beside(locate(each), self._listing):
                with suppress(FileNotFoundError):
                    status = file.stat()
                    stamp = repr((file.name, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
                    found[xxhash.xxh3_64_hexdigest(stamp.encode())] = file
        return Sources(tuple(found.values()), " ".join(sorted(found)))

    def _has_other_depth(self, identity: Identity) -> bool:
        """Identical files share their depth."""
        if (known := self._writer.video(identity.file.video or "")) is None:
            return False
        twins = (file for file in self._before.files_of.get(known.video, ()) if file.path != identity.file.path)
        borrowed = not identity.file.depth and any(file.depth and file.is_present() for file in twins)
        return not borrowed and (known.depth, known.depth_warning) != (identity.depth_id, identity.depth_warning)
