"""Limits on input, each set well above real use. docs/reference.md lists them."""

PICTURE_PIXELS = 260_000_000
"""A 200-megapixel photo fits."""
FRAME_PIXELS = 16384 * 8704
"""A 16K video frame fits."""
QUERY_CHARACTERS = 2_000
QUERY_CLIP_SECONDS = 4 * 3600
TOP = 100_000
WORKERS = 256
LABEL_FILE_BYTES = 100_000_000
SKETCH_BYTES = 10_000_000
SKETCH_OBJECTS, SKETCH_POSES = 20, 60
SKETCH_POINTS = 100_000
"""In one layer."""
