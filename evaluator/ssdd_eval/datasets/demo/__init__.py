"""A small synthetic dataset, so that everything works before anything is downloaded."""

import os
from pathlib import Path


def write_demo(folder: str | os.PathLike[str]) -> Path:
    """Write the seeded set, in the official layout, as `demo` inside the folder, unless it is there."""
    from .layout import write_layout  # Pillow is slow to import, and scoring seldom needs it

    root = Path(folder) / "demo"
    if not root.exists():
        write_layout(root)
    return root
