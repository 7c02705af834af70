"""The `semantic` channel: SigLIP2 embeddings of key frames."""
