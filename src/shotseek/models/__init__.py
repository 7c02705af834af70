"""Pretrained models: fetched once, converted once, and run without PyTorch."""
