"""Shot boundaries and key frames. Each stage takes a stream of frames and passes it on, marked, a few seconds later."""
