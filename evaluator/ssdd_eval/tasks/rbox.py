"""Rotated boxes, which also say in which direction a ship lies."""

import numpy as np

from ..datasets import Dataset
from ..detections import Detections
from ..export.dota import dota_files
from ..geometry import Quads
from ..metrics import Metric, MetricGroup, MetricTable
from ..scoring.detection_report import DetectionReport
from .detection import AP50_VOC07, PRECISION_TABLE, RECALL_TABLE, DetectionTask

ANGLE_ERROR = Metric(
    "angle_error",
    "Angle",
    "err",
    unit="degrees",
    better="lower",
    title="Angle error",
    meaning="The median angle between the long axes of a hit and of its ship, from 0 to 90 degrees. The hits "
    "are those at the score threshold of precision and recall. Lower is better.",
)


class RotatedBoxes(DetectionTask):
    name = label_kind = predicted_as = "rbox"
    title = "RBox-SSDD"
    shapes = "rotated boxes"
    rule = (
        "Rotated boxes, by exact polygon IoU. The label is the four corners, and not the rounded centre, "
        "size and angle beside them. A predicted quadrilateral stands for its convex hull."
    )

    metric_tables = (
        PRECISION_TABLE,
        MetricTable("Recall and direction", (*RECALL_TABLE.groups, MetricGroup("Direction", (ANGLE_ERROR,)))),
    )
    # Rotated-box papers mostly report VOC07's AP50.
    board_columns = {
        sizes: (*columns, AP50_VOC07, ANGLE_ERROR) for sizes, columns in DetectionTask.board_columns.items()
    }

    uploads = {
        **DetectionTask.uploads,
        "MMRotate": "Its JSON, or `Task1_ship.txt`",
        "DOTA": "The ship class’s text file",
    }
    export_formats = {**DetectionTask.export_formats, "dota": dota_files}

    def score(self, predictions: Detections, dataset: Dataset, resamples: int) -> DetectionReport:
        report = super().score(predictions, dataset, resamples)
        for subset, angles in report.measure_hits(Quads.angles_to).items():
            report.subsets[subset][ANGLE_ERROR.key] = float(np.median(angles)) if len(angles) else None
        return report
