"""From whatever a framework wrote to checked `Detections`, or to a refusal that names the cause."""

from .pipeline import read_detections
from .sources import File, Source, to_file
from .wording import WrongShapes

__all__ = ["File", "Source", "WrongShapes", "read_detections", "to_file"]
