"""The usual ways to index words, to time ours against: usual_words.py speech|screen FILE...

Speech is whisper-base in transformers, and needs the baseline's environment and ffmpeg. Screen is RapidOCR's defaults
on a frame a second.
"""

import subprocess
import sys

import numpy as np

if sys.argv[1] == "speech":
    from transformers import pipeline

    recognise = pipeline("automatic-speech-recognition", "openai/whisper-base")
    for path in sys.argv[2:]:
        samples = subprocess.check_output(
            ["ffmpeg", "-v", "error", "-i", path, "-f", "f32le", "-ac", "1", "-ar", "16000", "-"]
        )
        recognise(np.frombuffer(samples, np.float32).copy(), return_timestamps=True)
else:
    import cv2
    from rapidocr import RapidOCR

    read = RapidOCR()
    for path in sys.argv[2:]:
        capture, number = cv2.VideoCapture(path), 0
        while capture.grab():
            if number % round(capture.get(cv2.CAP_PROP_FPS)) == 0:
                read(capture.retrieve()[1])
            number += 1
