"""A challenge on the real images, with a real detector's boxes: the final board against pycocotools."""

import json
import random
from dataclasses import replace

import numpy as np
import pytest

from ssdd_eval.datasets.parts import draw_public
from ssdd_server.services import teams
from tests.evaluator import oracle
from tests.server.challenges import close, make_challenge
from tests.server.entrants import rows
from tests.server.fixtures import enter, find_board, make_user


def test_both_boards_equal_pycocotools_on_their_own_images(store, ssdd, real_predictions):
    challenge = make_challenge(replace(ssdd, files=None), public_share=0.3)
    found = json.loads((real_predictions / "real/json/bbox_ultralytics.json").read_bytes())
    found = [row for row in found if row["score"] > 0.05]
    is_public = draw_public(ssdd.test.names, challenge.secret, 0.3, {})
    public_ids = set(ssdd.test.ids[is_public].tolist())

    def moved(row, rng, spread):
        x, y, width, height = row["bbox"]
        return row | {"bbox": [x + rng.gauss(0, spread), y + rng.gauss(0, spread), width, height]}

    files = {}
    # The spread of a team's errors on the public images, and on the others.
    for name, spreads in {"overfit": (0, 4), "steady": (1, 1), "close": (1.1, 1.1), "weak": (3, 3)}.items():
        rng, user = random.Random(name), make_user(name)
        files[name] = [moved(row, rng, spreads[row["image_id"] not in public_ids]) for row in found]
        teams.join(user, challenge)
        enter(user, find_board("harbour", "bbox"), json.dumps(files[name]).encode())
    close(challenge)

    labels = ssdd.labels("bbox")
    ships = [
        {"image_id": int(ssdd.test.ids[image]), "bbox": box, "area": box[2] * box[3]}
        for image, box in zip(labels.image, labels.numbers(), strict=True)
    ]
    ranks = {}
    for dataset, chosen in (("harbour", is_public), ("harbour-final", np.logical_not(is_public))):
        images = oracle.images_of(ssdd, chosen)
        right = {name: oracle.cocoeval("bbox", images, ships, own).stats[0] for name, own in files.items()}
        assert {row["team"]: row["ranking_value"] for row in rows(dataset)} == pytest.approx(right, abs=1e-12)
        ranks[dataset] = {name: rank for rank, name in enumerate(sorted(right, key=right.get)[::-1], 1)}
    final = {row["team"]: row for row in rows("harbour-final")}
    assert {name: (row["public_rank"], row["rank"]) for name, row in final.items()} == {
        name: (ranks["harbour"][name], ranks["harbour-final"][name]) for name in files
    }
    assert (final["overfit"]["public_rank"], final["overfit"]["rank"]) == (1, 4)
    assert {final[name]["verdict"] for name in ("steady", "close")} == {"leader", "level"}
    assert final["weak"]["verdict"] == "behind"
