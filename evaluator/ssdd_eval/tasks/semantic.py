"""Semantic segmentation: each pixel is ship or background, and ships are not told apart."""

from dataclasses import replace
from itertools import compress

from ..datasets import Dataset, sample_predictions
from ..export.png import png_files
from ..metrics import Count, Metric, MetricGroup, MetricTable
from ..protocol import SEED_SD
from ..reading import Source, semantic
from ..scoring.pixel_report import FALSE, MISSED, RIGHT, PixelReport, ShipPixels, count_pixels
from .task import ReadOptions, Task

IOU = Metric(
    "IoU",
    "IoU",
    meaning="The right pixels, over the right, false and missed ones. The pixels of all images are counted "
    "together, so a large ship weighs more than a small one.",
    seed_sd=SEED_SD,
)
MEAN_IOU = Metric(
    "mIoU",
    "mIoU",
    meaning="The mean of the ships’ IoU and the background’s. The background’s is nearly always close to 1.",
    seed_sd=SEED_SD / 2,
)
DICE = Metric(
    "Dice",
    "Dice",
    meaning="The F1 score of the pixels: the harmonic mean of precision and recall.",
    seed_sd=SEED_SD,
)
PRECISION = Metric(
    "precision",
    "P",
    title="Precision",
    meaning="The share of the predicted pixels that are right.",
    seed_sd=SEED_SD,
)
RECALL = Metric(
    "recall",
    "R",
    title="Recall",
    meaning="The share of the labelled pixels that were predicted.",
    seed_sd=SEED_SD,
)
OTHER_METRICS = (MEAN_IOU, DICE, PRECISION, RECALL)


class SemanticMasks(Task[ShipPixels]):
    name = "semantic"
    title = "Semantic SSDD"
    shapes = "ship pixels"
    rule = (
        "Each pixel is ship or background. An image’s label is the union of its ships’ polygons, filled as "
        "COCO fills them. An image without a mask counts as all background."
    )
    label_kind = "segm"
    predicted_as = "png"

    ranking_metric = IOU
    headline_metrics = (DICE, PRECISION, RECALL)
    metric_tables = (MetricTable("Pixel metrics", (MetricGroup("All pixels together", OTHER_METRICS),)),)
    board_columns = {"coco": OTHER_METRICS}
    table_columns = (
        *(f"all.{metric.key}" for metric in (IOU, *OTHER_METRICS)),
        "inshore.IoU",
        "offshore.IoU",
    )
    counts = (
        Count(RIGHT, "Right pixels", is_error=False, meaning="A ship’s pixel that was predicted as ship."),
        Count(FALSE, "False pixels", meaning="A background pixel that was predicted as ship."),
        Count(MISSED, "Missed pixels", meaning="A ship’s pixel that was predicted as background."),
    )

    uploads = {
        "U-Net, MMSegmentation": "A zip of PNG masks, each with its image’s name and size, such as "
        "`000001.png`. The background is 0, and ships have one other value or colour.",
        "Instance segmentation": "Any file of instance masks. Those that reach the threshold are joined.",
    }
    export_formats = {"png": png_files}
    file_suffix = "zip"
    default_threshold = semantic.DEFAULT_THRESHOLD

    def read(self, source: Source, dataset: Dataset, options: ReadOptions) -> ShipPixels:
        return semantic.read_ship_pixels(
            source,
            dataset,
            self.name,
            id_map=options.id_map,
            threshold=options.threshold,
            reading=options.reading,
        )

    def with_labels(self, predictions: ShipPixels, dataset: Dataset) -> ShipPixels:
        bitmaps = list(compress(predictions.bitmaps, dataset.scored_images))
        return replace(
            predictions,
            label_hash=self.label_hash(dataset),
            bitmaps=bitmaps,
            counts=count_pixels(bitmaps, dataset.test),
            whole_file=predictions,
        )

    def score(self, predictions: ShipPixels, dataset: Dataset, resamples: int) -> PixelReport:
        return PixelReport(predictions, dataset, self.metrics, resamples)

    def to_file(self, source: Source, threshold: float | None = None) -> bytes:
        return semantic.to_file(source, threshold)

    def sample(self, dataset: Dataset, seed: int = 0) -> bytes:
        masks = sample_predictions(dataset, self.label_kind, seed)
        joined = self.read(masks, dataset.without_labels, ReadOptions())
        return semantic.zip_masks(zip(dataset.test_images.names, joined.bitmaps, strict=True))
