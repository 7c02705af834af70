"""Two separate questions: which footage is a copy, which is tolerant, and which file is spare, which needs proof."""
