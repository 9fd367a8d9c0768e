import json
from dataclasses import replace

import numpy as np
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from ssdd_eval import TASKS
from ssdd_eval.datasets.model import make_labels


class Api(Client):
    def __init__(self, token=None):
        super().__init__(headers={"Authorization": f"Bearer {token}"} if token else {})

    def upload(self, data, key=None, **fields):
        form = {
            "file": SimpleUploadedFile("predictions.json", data),
            "task": "bbox",
            "method": "MyNet",
            **fields,
        }
        return self.post("/api/v1/submissions", form, headers={"Idempotency-Key": key} if key else {})

    def change(self, id, **changes):
        return self.patch(f"/api/v1/submissions/{id}", changes, content_type="application/json")


def board_rows(task="bbox", **query):
    return Api().get(f"/api/v1/leaderboards/demo/{task}", query).json()["entries"]


def uploads(store):
    return sorted(path.name for path in store.glob("uploads/*"))


def labels_as_predictions(dataset):
    labels = dataset.labels("bbox")
    rows = zip(labels.image, labels.numbers(), strict=True)
    return json.dumps(
        [{"image_id": dataset.test.names[i], "bbox": box, "score": 0.9} for i, box in rows]
    ).encode()


def with_moved_boxes(dataset, pixels=2):
    """The dataset with other box labels, as after a correction."""
    labels = dataset.labels("bbox")
    boxes = [[x + pixels, y, w, h] for x, y, w, h in labels.numbers()]
    moved = make_labels("bbox", labels.image, boxes, dataset.test.size)
    test = replace(dataset.test, labels={**dataset.test.labels, "bbox": moved})
    return replace(dataset, test=test, correction="Boxes moved")


def without_first_image(dataset):
    kept = np.arange(len(dataset.test.names)) > 0
    subsets = {name: chosen[kept] for name, chosen in dataset.subsets.items()}
    return replace(dataset, test=dataset.test.of_images(kept), subsets=subsets, correction="One withdrawn")


def labels_as_masks(dataset):
    labels = TASKS["segm"].labels(dataset)
    ships = zip(labels.image, labels.numbers(), strict=True)
    return json.dumps(
        [{"image_id": dataset.test.names[i], "segmentation": rings, "score": 0.9} for i, rings in ships]
    ).encode()
