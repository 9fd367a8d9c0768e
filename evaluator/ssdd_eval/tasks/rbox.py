from ..export.dota import dota_files
from .detection import AP50_VOC07, DetectionTask


class RotatedBoxes(DetectionTask):
    name = label_kind = predicted_as = "rbox"
    title = "RBox-SSDD"
    shapes = "rotated boxes"
    rule = (
        "Rotated boxes, by exact polygon IoU. The label is the four corners, and not the rounded centre, "
        "size and angle beside them. A predicted quadrilateral stands for its convex hull."
    )
    # Rotated-box papers mostly report VOC07's AP50.
    board_columns = {sizes: (*columns, AP50_VOC07) for sizes, columns in DetectionTask.board_columns.items()}
    export_formats = {**DetectionTask.export_formats, "dota": dota_files}
    uploads = {
        **DetectionTask.uploads,
        "MMRotate": "Its JSON, or `Task1_ship.txt`",
        "DOTA": "The ship class’s text file",
    }
