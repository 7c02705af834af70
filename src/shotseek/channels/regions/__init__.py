"""Parts of a frame: crops, logos and small things."""
