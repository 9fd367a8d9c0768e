"""A large JSON file is decoded in pieces. No reader of its report or its refusal can tell."""

import json
import math

import pytest

from ssdd_eval import Refusal, evaluate
from ssdd_eval.reading.archives import Member
from ssdd_eval.reading.formats.json_rows import read_rows
from tests.evaluator.generated import generate

EXTRAS = {
    "none": {},
    "a text that looks like the end of a row": {"note": 'x}, {"score": 1, "bbox": [1, 1, 1, 1]}, {'},
    "objects in a list": {"keypoints": [{"x": 1}, {"x": 2}]},
    "NaN where it does not matter": {"loss": math.nan},
}


@pytest.fixture(params=[1, 300])
def small_pieces(request, monkeypatch):
    return lambda: monkeypatch.setattr("ssdd_eval.reading.formats.json_rows.BYTES_IN_CACHE", request.param)


@pytest.mark.parametrize("extra", EXTRAS)
@pytest.mark.parametrize("layout", [{}, {"indent": 2}, {"separators": (",", ":")}])
def test_pieces_give_the_report_of_the_whole(small_pieces, extra, layout):
    case = generate(3, "bbox")
    whole = evaluate(case.rows, case.dataset, bootstrap=0).to_dict()
    names = dict(zip(case.dataset.test.ids.tolist(), case.dataset.test.names, strict=True))
    rows = [
        row
        | (EXTRAS[extra] if at > 20 else {})
        | ({"file_name": names[row["image_id"]]} if at % 9 == 8 else {})
        for at, row in enumerate(case.rows)
    ]
    small_pieces()
    assert evaluate(json.dumps(rows, **layout).encode(), case.dataset, bootstrap=0).to_dict() == whole


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"score": math.nan}, "Row 31 holds NaN"),
        ({"bbox": [1, 2, 3]}, "Row 31 cannot be read.* for bbox"),
        ({"bbox": [1, 2, -3, 4]}, "Row 31 has a negative width"),
        ({"image_id": None}, "Row 31 has no image_id"),
        ({"image_id": 99999}, "Row 31 names an image outside"),
    ],
)
def test_a_refusal_counts_rows_from_the_start_of_the_file(small_pieces, change, message):
    case = generate(3, "bbox")
    case.rows[30] |= change
    small_pieces()
    with pytest.raises(Refusal, match=message):
        evaluate(case.rows, case.dataset)


@pytest.mark.parametrize(("ending", "message"), [(b"", "truncated"), (b"] [", "not valid JSON")])
def test_a_file_whose_pieces_are_whole_but_for_the_last_is_refused(small_pieces, ending, message):
    case = generate(3, "bbox")
    small_pieces()
    with pytest.raises(Refusal, match=message):
        evaluate(json.dumps(case.rows).encode()[:-1] + ending, case.dataset)


def test_a_score_in_an_extra_field_does_not_count_as_a_row():
    rows = json.dumps([{"score": 0.5, "bbox": [1, 2, 3, 4], "extra": {"score": 1}}] * 10).encode()
    assert len(read_rows(rows, Member("", rows), "bbox", 4, max_rows=10).score) == 10
    with pytest.raises(Refusal, match="more than"):
        read_rows(rows, Member("", rows), "bbox", 4, max_rows=9)
