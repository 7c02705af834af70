"""Probing, decoding and writing video and stills. The only package that imports PyAV."""
