from .detection import DetectionTask


class UprightBoxes(DetectionTask):
    name = label_kind = "bbox"
    title = "BBox-SSDD"
    shapes = "boxes"
    rule = "Upright boxes, by box IoU. A label’s width is xmax − xmin, with no pixel added."
