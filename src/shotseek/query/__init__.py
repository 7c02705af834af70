"""What a user can ask for: the typed parts of a query, and the request around them. It imports nothing heavy."""

from shotseek.query.parts import CameraMove, Clip, DepthClip, Image, Phrase, Said, Shown, Sketch, Sound, Text, Vector
from shotseek.query.protocol import Option, Part

__all__ = [
    "CameraMove",
    "Clip",
    "DepthClip",
    "Image",
    "Option",
    "Part",
    "Phrase",
    "Said",
    "Shown",
    "Sketch",
    "Sound",
    "Text",
    "Vector",
]
