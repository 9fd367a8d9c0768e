"""Reads prediction files in child processes. Nothing here imports Django."""
