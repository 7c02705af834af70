"""SigLIP2, which embeds pictures and text in one space."""
