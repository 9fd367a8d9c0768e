"""The constants of the scoring protocol. Raise PROTOCOL_VERSION when a change can move a score."""

import numpy as np

PROTOCOL_VERSION = 2

# Built as pycocotools builds them: 0.9 and some recall points differ from the decimal in the last bit.
IOU_THRESHOLDS = np.linspace(0.5, 0.95, 10)
RECALL_POINTS = np.linspace(0.0, 1.0, 101)
MAX_PER_IMAGE = 100  # unless a dataset sets its own `max_detections`
COCO_SIZE_EDGES = (32**2, 96**2)
HIT_IOU = 0.5  # the lowest of IOU_THRESHOLDS
BADLY_PLACED_IOU = 0.1
RESAMPLES = 1000
FEWEST_IMAGES = 4  # for an interval or a verdict, as `effective_images` counts them
SEED_SD = 0.007  # the least spread of AP between seeds that a test assumes; see docs/statistics.md
