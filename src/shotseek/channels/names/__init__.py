"""The names of files and of their folders."""
