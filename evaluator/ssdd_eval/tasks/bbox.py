"""Upright boxes."""

from ..export.dota import dota_files
from ..export.voc import voc_files
from .detection import DetectionTask


class UprightBoxes(DetectionTask):
    name = label_kind = predicted_as = "bbox"
    title = "BBox-SSDD"
    shapes = "boxes"
    rule = "Upright boxes, by box IoU. A label’s width is xmax − xmin, with no pixel added."
    export_formats = {**DetectionTask.export_formats, "dota": dota_files, "voc": voc_files}
    uploads = {
        **DetectionTask.uploads,
        "VOC": "The ship class’s text file",
        "Your own script": "CSV with the header `image,xmin,ymin,xmax,ymax,score`",
    }
