"""A small synthetic dataset, so that everything works before anything is downloaded."""

import os
from pathlib import Path


def write_demo(folder: str | os.PathLike[str]) -> Path:
    """Writes the demo set, in the official layout, unless it is there. It is the same every time.

    Args:
        folder: Where to make the set's own folder, `demo`, whose path is returned.

    Example:
        >>> from ssdd_eval.datasets import write_demo
        >>> ssdd_eval.load_dataset(write_demo(".")).title
        'Synthetic demo'
    """
    from .layout import write_layout  # Pillow is slow to import, and scoring seldom needs it

    root = Path(folder) / "demo"
    if not root.exists():
        write_layout(root)
    return root
