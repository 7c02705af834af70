"""Which files are tried as video or sound, by their names."""

import re

_SUFFIXES = """360 osv
3g2 3gp 3gpp asf av1 avi dav dif divx dv dvr-ms f4v flv gif h264 h265 264 265 hevc insv ivf m1v m2p m2t
m2ts m2v m4v mjpeg mjpg mk3d mkv mod mov mp4 mpe mpeg mpg mpv mts mxf nut obu ogg ogm ogv qt rm rmvb tod ts vob vro
webm wmv wtv xvid y4m braw r3d crm ari arx nev"""
VIDEO_NAME = re.compile(rf"(?is)[^.].*\.({'|'.join(_SUFFIXES.split())})")
SOUND_NAME = re.compile(r"(?is)[^.].*\.(aac|ac3|aif|aiff|amr|bwf|caf|flac|m4a|m4b|mka|mp2|mp3|oga|opus|wav|w64|wma)")
SUBTITLE_NAME = re.compile(r"(?is)[^.].*\.(srt|vtt|webvtt|ass|ssa|ttml|ttml2|dfxp|itt)")
