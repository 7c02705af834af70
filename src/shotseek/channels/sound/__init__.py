"""The same sound, by landmark hashes."""
