"""Our results beside those that export_options.py and recipe.py saved: python compare.py OUT [OUT ...]

The images are SSDD_DATA's. AP is that of the images that were run.
"""

import json
import os
import sys
from pathlib import Path

import numpy as np

import ssdd_eval
from ssdd_eval.running import Cost, decode_image, prediction_file
from ssdd_eval.running.model import Model

dataset = ssdd_eval.load_dataset(os.environ["SSDD_DATA"])
for file in (file for folder in sys.argv[1:] for file in sorted(Path(folder).glob("*.json"))):
    expected = json.loads(file.read_text())
    task, names = expected["task"], list(expected["outputs"])
    model = Model(file.with_name(expected["model"]).read_bytes(), task)
    found = [model.run(decode_image(dataset.read_image(name), name)) for name in names]
    ours, theirs = (
        ssdd_eval.read_predictions(source, dataset, task)
        for source in (prediction_file(names, found), expected["outputs"])
    )
    ran = ssdd_eval.load_dataset(os.environ["SSDD_DATA"], subsets={"ran": names})
    scores = [
        ssdd_eval.evaluate(each, ran, task, bootstrap=0).subsets["ran"]["AP"] for each in (ours, theirs)
    ]
    by_image = np.argsort(theirs.image, kind="stable")
    pairs = ours.shapes.overlaps(ours.image, theirs.shapes.take(by_image), theirs.image[by_image])
    twins = len(np.unique(pairs.detection[pairs.iou > 0.99]))
    print(
        f"{file.parent.name}/{file.stem}: AP {scores[0]:.4f} and {scores[1]:.4f}; "
        f"{len(ours)} and {len(theirs)} detections, {twins} alike at IoU 0.99"
    )
    cost = Cost.of(found)
    print(
        f"    {cost.parameters:.3f} M, {cost.gflops:.3f} GFLOPs; PyTorch: {expected['cost']}; {model.run_as}",
        flush=True,
    )
