"""From whatever a framework wrote to checked `Detections`, or to a refusal that names the cause."""

from .pipeline import read_predictions
from .sources import File, Source, to_file

__all__ = ["File", "Source", "read_predictions", "to_file"]
