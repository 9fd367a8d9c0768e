"""What the tasks share in which each ship is found by a detection of its own."""

from ..metrics import PRECISION, RECALL, Count, Metric, MetricGroup
from .task import Task

AP = Metric("AP", "AP")
AP50, AP75 = Metric("AP50", "AP", "50"), Metric("AP75", "AP", "75")
AP50_VOC07 = Metric("AP50_voc07", "AP", "VOC07")
AP_BY_COCO_SIZE = tuple(Metric(f"AP{size}", "AP", size) for size in "SML")
AP_BY_SSDD_SIZE = tuple(Metric(f"AP{size}_ssdd", "AP", size) for size in "SML")
F1_THRESHOLD = Metric("F1_threshold", "Score", unit="score", better="neither")

PRECISION_TABLE = (
    MetricGroup("By overlap", (AP50, AP75, AP50_VOC07)),
    MetricGroup("COCO sizes", AP_BY_COCO_SIZE),
    MetricGroup("SSDD sizes", AP_BY_SSDD_SIZE),
)
RECALL_TABLE = (
    MetricGroup("By detections an image", tuple(Metric(f"AR{n}", "AR", n) for n in ("1", "10", "100"))),
    MetricGroup("COCO sizes", tuple(Metric(f"AR{size}", "AR", size) for size in "SML")),
    MetricGroup("At the best F1", (PRECISION, RECALL, Metric("F1", "F1"), F1_THRESHOLD)),
)


class DetectionTask(Task):
    ranking_metric = AP
    metric_tables = (PRECISION_TABLE, RECALL_TABLE)
    board_columns = {"coco": (AP50, AP75, *AP_BY_COCO_SIZE), "ssdd": (AP50, AP75, *AP_BY_SSDD_SIZE)}
    counts = (
        Count("hits", "Hits", is_error=False),
        Count("missed", "Missed"),
        Count("false_alarms", "False alarms"),
        Count("badly_placed", "Badly placed"),
        Count("duplicates", "Duplicates"),
    )
