"""What makes a video of a file besides its bytes: the depth beside it, and its stereo layout."""

from collections.abc import Sequence
from dataclasses import replace

from shotseek.channels.protocol import Channel
from shotseek.fs.paths import Place, locate
from shotseek.indexing.tasks import Identify, Identity
from shotseek.media.depth import DepthFinder, depth_stamp
from shotseek.media.identity import variant_id
from shotseek.media.packing import name_tag
from shotseek.store.catalog import FileRecord, VideoRecord
from shotseek.store.manifest import Manifest
from shotseek.store.reader import Snapshot


class Variants:
    def __init__(self, before: Snapshot, manifest: Manifest, channels: Sequence[Channel]) -> None:
        self._before, self._manifest, self._channels = before, manifest, channels
        self._depths = DepthFinder() if any(channel.needs.depth for channel in channels) else None
        self._depth_of: dict[str, str | None] = {}

    def _depth(self, file: FileRecord) -> Place | None:
        return self._depths.beside(locate(file.path)) if self._depths else None

    def stamped(self, file: FileRecord) -> FileRecord:
        """So that a change of either makes it a changed file."""
        said = self._manifest.claim_of(file.path), name_tag(file.path.replace("\\", "/").rpartition("/")[2])
        return file._replace(depth=depth_stamp(self._depth(file)), stereo=" ".join(map(str, filter(None, said))))

    def identify(self, file: FileRecord, vanished: Sequence[FileRecord]) -> Identify:
        """The task for a file that may be one of these under a new name."""
        moved = {
            r.sample: r.video for r in vanished if r.video and r.stereo == file.stereo and not (r.depth or r.warning)
        }
        return Identify(file, moved, self._depth(file), self._manifest.claim_of(file.path))

    def told_apart(self, identity: Identity) -> Identity:
        """The same colour as another file's, but with other depth, is another video."""
        file, video = identity.file, identity.file.video or ""
        if self._depths and video not in self._depth_of:
            shared = any(
                other.path != file.path and other.is_present() for other in self._before.files_of.get(video, ())
            )
            self._depth_of[video] = self._before.video(video).depth if shared else identity.depth_id
        if identity.depth_id in (None, self._depth_of.get(video)):
            return identity
        return replace(identity, file=file._replace(video=variant_id(video, identity.depth_id)))

    def known(self, video: str | None) -> VideoRecord | None:
        return self._before.video(video) if video and video in self._before.video_rows else None

    def lacking(self, identity: Identity) -> list[Channel]:
        """The channels that a video has no rows of, or has from other depth. Identical files share their depth."""
        if (known := self.known(identity.file.video)) is None:
            return list(self._channels)
        twins = (file for file in self._before.files_of.get(known.video, ()) if file.path != identity.file.path)
        borrowed = not identity.file.depth and any(file.depth and file.is_present() for file in twins)
        stale = not borrowed and (known.depth, known.depth_warning) != (identity.depth_id, identity.depth_warning)
        return [
            channel
            for channel in self._channels
            if channel.build not in known.builds or (stale and channel.needs.depth)
        ]
