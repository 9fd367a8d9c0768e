from .detection import AP50_VOC07, DetectionTask


class RotatedBoxes(DetectionTask):
    name = label_kind = "rbox"
    title = "RBox-SSDD"
    shapes = "rotated boxes"
    rule = (
        "Rotated boxes, by exact polygon IoU. The label is the four corners, and not the rounded centre, "
        "size and angle beside them. A predicted quadrilateral stands for its convex hull."
    )
    # Rotated-box papers mostly report VOC07's AP50.
    board_columns = {sizes: (*columns, AP50_VOC07) for sizes, columns in DetectionTask.board_columns.items()}
