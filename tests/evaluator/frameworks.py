"""Stand-ins for what frameworks return, with the attributes and the quirks of the real classes."""

import math
from types import SimpleNamespace

import numpy as np


class Tensor:
    """The methods by which a PyTorch tensor is known."""

    def __init__(self, values):
        self.values = np.array(values)
        self.shape = self.values.shape

    def detach(self):
        return self

    cpu = detach

    def numpy(self):
        return self.values


class Instances(SimpleNamespace):
    def __iter__(self):
        raise NotImplementedError


def columns(found, numbers, width):
    return np.reshape([numbers(d) for d in found], (len(found), width))


def scores(found):
    return np.array([d.score for d in found])


def classes(found):
    return np.zeros(len(found), int)


def boxes(found, task, turn=1.0):
    if task == "rbox":
        return columns(found, lambda d: [*d.cxcywh, d.angle * turn], 5)
    return columns(found, lambda d: d.xyxy, 4)


def corners(found):
    return columns(found, lambda d: d.corners, 8).reshape(-1, 4, 2)


def masks(found, task):
    return np.array([d.pixels for d in found], bool) if task == "segm" and found else None


def table(found, task, *more):
    return np.column_stack([boxes(found, task), scores(found), *more])


def ultralytics(name, found, task, letterbox=False):
    shape = found[0].size[::-1] if found else (1, 1)
    shared = {"conf": Tensor(scores(found)), "cls": Tensor(classes(found) * 1.0), "orig_shape": shape}
    results = SimpleNamespace(path=f"/data/{name}.jpg", orig_shape=shape, names={0: "ship"})
    results.obb = SimpleNamespace(xyxyxyxy=Tensor(corners(found)), **shared) if task == "rbox" else None
    results.boxes = None if task == "rbox" else SimpleNamespace(xyxy=Tensor(boxes(found, task)), **shared)
    pixels = masks(found, task)
    if letterbox and pixels is not None:
        pixels = np.pad(pixels.repeat(2, axis=1).repeat(2, axis=2), [(0, 0), (9, 10), (0, 0)])
    results.masks = None if pixels is None else SimpleNamespace(data=Tensor(pixels.view(np.uint8)))
    return results


def supervision(found, task):
    data = {"class_name": np.array(["ship"] * len(found))}
    data |= {"xyxyxyxy": corners(found)} if task == "rbox" else {}
    return SimpleNamespace(
        xyxy=boxes(found, "bbox"),
        mask=masks(found, task),
        confidence=scores(found),
        class_id=classes(found),
        data=data,
    )


def instance_data(found, task):
    fields = {"bboxes": boxes(found, task), "scores": scores(found), "labels": classes(found)}
    fields["masks"] = masks(found, task)
    return SimpleNamespace(**{key: Tensor(value) for key, value in fields.items() if value is not None})


def detectron2(found, task):
    instances = Instances(
        pred_boxes=SimpleNamespace(tensor=Tensor(boxes(found, task, turn=-180 / math.pi))),
        scores=Tensor(scores(found)),
        pred_classes=Tensor(classes(found)),
    )
    if (pixels := masks(found, task)) is not None:
        instances.pred_masks = Tensor(pixels)
    return instances


def mmdetection_2(found, task):
    by_class = [table(found, task)]
    return (by_class, [[d.rle for d in found]]) if task == "segm" else by_class


def mmdetection_pickle(name, found, task):
    instances = vars(instance_data(found, "bbox" if task == "segm" else task))
    instances |= {"masks": [d.rle for d in found]} if task == "segm" else {}
    return {"img_id": 7, "img_path": f"test/{name}.jpg", "ori_shape": (1, 1), "pred_instances": instances}


def per_image_dict(name, found, task):
    return {
        "image_id": int(name),
        "boxes": boxes(found, task),
        "scores": scores(found),
        "masks": masks(found, task),
    }


# Each makes one item of a list from an image's name, its detections and the task.
ITEMS = {
    "Ultralytics": ultralytics,
    "Ultralytics, masks of the network's input": lambda *given: ultralytics(*given, letterbox=True),
    "MMDetection's sample": lambda name, *given: SimpleNamespace(
        img_id=0, img_path=f"{name}.png", pred_instances=instance_data(*given)
    ),
    "MMDetection's pickle": mmdetection_pickle,
    "Detectron2 with its input": lambda name, *given: {"file_name": name, "instances": detectron2(*given)},
    "dict": per_image_dict,
    "pair": lambda name, *given: (name, supervision(*given)),
}
# Each makes the value for an image in a mapping.
VALUES = {
    "Ultralytics' batch of one": lambda *given: [ultralytics("image0", *given)],
    "supervision": supervision,
    "InstanceData": instance_data,
    "Instances": detectron2,
    "Detectron2's predictor": lambda *given: {"instances": detectron2(*given)},
    "MMDetection 2 and MMRotate 0.3": mmdetection_2,
}
TABLES = {
    "array": table,
    "tensor with classes": lambda found, task: Tensor(table(found, task, classes(found))),
    "lists": lambda found, task: table(found, task).tolist(),
    "None where there is nothing": lambda found, task: table(found, task) if found else None,
}
