"""What the tasks share in which each ship is found by a detection of its own."""

from .. import reading
from ..datasets import Dataset, sample_predictions
from ..datasets.standards import SizeEdges
from ..detections import Detections
from ..errors import SSDDError
from ..export.coco import coco_files
from ..export.yolo import yolo_files
from ..metrics import Count, Metric, MetricGroup, MetricTable
from ..protocol import BADLY_PLACED_IOU, COCO_SIZE_EDGES, HIT_IOU, MAX_PER_IMAGE, SEED_SD
from ..scoring.detection_report import DetectionReport
from .task import ReadOptions, Task

AT_ONE_IOU = "The same as AP, at one IoU threshold: 0.50 or 0.75."
BY_SIZE = "The same as AP, on small, medium or large ships. It has no value if no ship has that size."
AVERAGE_RECALL = "COCO’s average recall, by the number of detections that an image may have, or by ship size."
AT_THRESHOLD = (
    f"Precision, recall and F1 at IoU {HIT_IOU}, and the score threshold at which they are counted. All "
    "subsets share it. It is the one with the best F1 on the whole split, unless another was given."
)

AP = Metric(
    "AP",
    "AP",
    meaning="COCO’s average precision at 101 recall points, averaged over 10 IoU thresholds from 0.50 to "
    f"0.95. The best {MAX_PER_IMAGE} detections of each image count, unless the dataset sets another number.",
    seed_sd=SEED_SD,
)
AP50 = Metric("AP50", "AP", "50", meaning=AT_ONE_IOU, seed_sd=SEED_SD)
AP75 = Metric("AP75", "AP", "75", meaning=AT_ONE_IOU, seed_sd=2 * SEED_SD)
AP50_VOC07 = Metric(
    "AP50_voc07",
    "AP",
    "VOC07",
    meaning="VOC 2007’s 11-point AP at IoU 0.5, which most papers on rotated boxes report.",
)
AP_BY_COCO_SIZE = tuple(Metric(f"AP{size}", "AP", size, meaning=BY_SIZE, seed_sd=SEED_SD) for size in "SML")
AP_BY_SSDD_SIZE = tuple(
    Metric(f"AP{size}_ssdd", "AP", size, meaning=BY_SIZE, seed_sd=SEED_SD) for size in "SML"
)
AR_BY_COUNT = tuple(Metric(f"AR{count}", "AR", count, meaning=AVERAGE_RECALL) for count in ("1", "10", "100"))
AR_BY_COCO_SIZE = tuple(Metric(f"AR{size}", "AR", size, meaning=AVERAGE_RECALL) for size in "SML")
PRECISION = Metric("precision", "P", meaning=AT_THRESHOLD)
RECALL = Metric("recall", "R", meaning=AT_THRESHOLD)
F1 = Metric("F1", "F1", meaning=AT_THRESHOLD)
F1_THRESHOLD = Metric("F1_threshold", "Score", unit="score", better="neither", meaning=AT_THRESHOLD)

PRECISION_TABLE = MetricTable(
    "Average precision",
    (
        MetricGroup("By overlap", (AP50, AP75, AP50_VOC07)),
        MetricGroup("COCO sizes", AP_BY_COCO_SIZE),
        MetricGroup("Dataset’s sizes", AP_BY_SSDD_SIZE),
    ),
)
RECALL_TABLE = MetricTable(
    "Recall",
    (
        MetricGroup("By detections an image", AR_BY_COUNT),
        MetricGroup("COCO sizes", AR_BY_COCO_SIZE),
        MetricGroup("At one threshold", (PRECISION, RECALL, F1, F1_THRESHOLD)),
    ),
)

COUNTS = (
    Count(
        "hits",
        "Hits",
        is_error=False,
        meaning=f"A detection that is matched to a ship, at an IoU of {HIT_IOU} or more.",
    ),
    Count("missed", "Missed", meaning="A ship that no detection is matched to."),
    Count("false_alarms", "False alarms", meaning=f"A detection whose best IoU is under {BADLY_PLACED_IOU}."),
    Count(
        "badly_placed",
        "Badly placed",
        meaning=f"A detection whose best IoU is from {BADLY_PLACED_IOU} to under {HIT_IOU}.",
    ),
    Count(
        "duplicates",
        "Duplicates",
        meaning="A detection that overlaps a ship enough, but one with a higher score is matched to it.",
    ),
)


class DetectionTask(Task[Detections]):
    ranking_metric = AP
    headline_metrics = (AP50, AP75, F1)
    metric_tables = (PRECISION_TABLE, RECALL_TABLE)
    board_columns = {"coco": (AP50, AP75, *AP_BY_COCO_SIZE), "ssdd": (AP50, AP75, *AP_BY_SSDD_SIZE)}
    table_columns = (
        *(f"all.{metric.key}" for metric in (AP, AP50, AP75, *AP_BY_COCO_SIZE)),
        *("inshore.AP", "offshore.AP"),
    )
    counts = COUNTS

    uploads = {
        "Ultralytics": "`predictions.json`, or a zip of `labels/` saved with `save_conf=True`",
        "MMDetection, Detectron2, YOLOX": "The COCO results JSON",
    }
    export_formats = {"coco": coco_files, "yolo": yolo_files}
    file_suffix = "json"

    def size_edges(self, dataset: Dataset) -> dict[str, SizeEdges]:
        return {"coco": COCO_SIZE_EDGES, "ssdd": dataset.size_edges(self.label_kind)}

    def read(self, source: reading.Source, dataset: Dataset, options: ReadOptions) -> Detections:
        detections = reading.read_detections(
            source,
            dataset,
            self.label_kind,
            box_format=options.box_format,
            angle=options.angle,
            id_map=options.id_map,
            reading=options.reading,
        )
        if options.reading or options.threshold is None:
            return detections
        return detections.at_threshold(options.threshold)

    def with_labels(self, predictions: Detections, dataset: Dataset) -> Detections:
        return predictions.of_images(dataset.scored_images, self.labels(dataset), self.label_hash(dataset))

    def score(self, predictions: Detections, dataset: Dataset, resamples: int) -> DetectionReport:
        if predictions.per_image != dataset.max_detections:
            raise SSDDError("These predictions were read with another `max_detections`. Read the file again.")
        return DetectionReport(predictions, dataset, self.label_kind, self.metrics, resamples)

    def to_file(self, source: reading.Source, threshold: float | None = None) -> bytes:
        return reading.to_file(source, self.label_kind)

    def sample(self, dataset: Dataset, seed: int = 0) -> bytes:
        return sample_predictions(dataset, self.label_kind, seed)
