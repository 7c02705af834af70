"""What the channels of words share: rows of passages, and forgiving ways to match them."""
