"""Instance segmentation: a mask for each ship."""

from .detection import DetectionTask


class InstanceMasks(DetectionTask):
    name = label_kind = predicted_as = "segm"
    title = "PSeg-SSDD"
    shapes = "masks"
    rule = "Masks, by mask IoU, with the label polygons filled as COCO fills them."
