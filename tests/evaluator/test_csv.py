"""CSV gives the same detections however it was saved, or a refusal that says what is unclear."""

import pytest

from ssdd_eval import Refusal, evaluate, read_predictions
from tests.evaluator.spellings import zipped

HEADER = "image,xmin,ymin,xmax,ymax,score\n"
PLAIN = f"{HEADER}000001.jpg,10.5,20,1030.25,40,0.75\n000009.jpg,1,2,3,4,0.5\n"
SEMICOLONS = PLAIN.replace(",", ";").replace(".", ",").replace(",jpg", ".jpg")
SAVED = {
    "semicolons and decimal commas": SEMICOLONS,
    "with a hint for Excel": f"sep=;\n{SEMICOLONS}",
    "points between thousands": SEMICOLONS.replace("1030", "1.030"),
    "spaces between thousands": SEMICOLONS.replace("1030", "1\u202f030"),
    "commas between thousands": PLAIN.replace("1030.25", '"1,030.25"'),
    "decimal commas in quotes": "\n".join(f'"{line}"' for line in SEMICOLONS.split()).replace(";", '","'),
    "per cent": PLAIN.replace("0.75", "75%").replace(",0.5", ",50.0 %"),
    "Unicode text": PLAIN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "Chinese Windows": PLAIN.replace("\n0", "\nD:\\数据\\0").encode("gbk"),
    "old Mac": PLAIN.replace("\n", "\r"),
    "title and empty rows": f"Ships, run 2,,,,\n,,,,,\n{PLAIN},,,,,\n".replace("\n", ",,\n"),
    "spaces": PLAIN.replace(",", " , "),
    "names as numbers": PLAIN.replace("00000", "").replace(".jpg", ""),
    "names kept as text": PLAIN.replace("000001.jpg", '="000001"').replace("000009.jpg", "'000009"),
    "appended to": PLAIN.replace("\n000009", f"\n{HEADER}000009") + "000011.jpg,,,,,\n",
    "pandas' index": ",image_id,x,y,w,h,conf\n0,1.0,10.5,20,1019.75,20,0.75\n1,9.0,1,2,2,2,0.5",
    "COCO rows": 'image_id,category_id,bbox,score\n1,1,"[10.5, 20, 1019.75, 20]",.75\n9,1,[1. 2. 2. 2.],.5',
    "sizes of the image": "File Name,width,height,name,Confidence,box.x1,box.y1,box.x2,box.y2 (px)\n"
    "000001.jpg,357,262,ship,0.75,10.5,20,1030.25,40\n000009.jpg,400,300,Ship,0.5,1,2,3,4",
    "beside a log and labels": zipped(
        {"p.csv": PLAIN, "results.csv": "epoch,loss\n1,0.5", "gt.csv": HEADER.replace(",score", "")}
    ),
}


def as_bytes(file):
    return file.encode() if isinstance(file, str) else file


@pytest.mark.parametrize("name", SAVED)
def test_however_it_was_saved(demo, name):
    read = read_predictions(as_bytes(SAVED[name]), demo, "bbox")
    assert [demo.test.names[image] for image in read.image] == ["000001", "000009"]
    assert read.score.tolist() == [0.75, 0.5]
    assert read.shapes.bounds.T.tolist() == [[10.5, 20, 1030.25, 40], [1, 2, 3, 4]]


REFUSED = {
    "no column for the score: it has 'image', 'xmin'": PLAIN.replace("score", "quality"),
    "no column for the image": PLAIN.replace("image", "scene"),
    "no column for the box": PLAIN.replace("ymax", "y"),
    "'score', 'conf' could each be the score": PLAIN.replace("score", "score,conf"),
    "two columns named like 'xmin'": PLAIN.replace("score", "score,x_min"),
    "Line 2 has 9 cells, but the header has 6": SEMICOLONS.replace(";", ","),
    "Line 2 has '1,030', where the comma may": f'{HEADER}000001,1,2,"1,030",4,1',
    "Line 3 has '0.5' where": SEMICOLONS.replace(";0,5", ";0.5"),
    "Line 3 has an empty cell": PLAIN.replace(",0.5", ","),
    "Line 3 has '#N/A'": PLAIN.replace(",0.5", ",#N/A"),
    "Line 3 holds NaN": PLAIN.replace(",0.5", ",nan"),
    "Line 3 has no image": PLAIN.replace("000009.jpg", ""),
    "Line 3 has a box of 3 numbers": "image,bbox,score\n1,[1 2 3 4],1\n1,[1 2 3],1",
    "not CSV.*limit": PLAIN + "," * 200_000,
    "no detections": HEADER,
    "Save the sheet as CSV": zipped({"[Content_Types].xml": "<Types/>", "xl/workbook.xml": "<workbook/>"}),
}


@pytest.mark.parametrize("message", REFUSED)
def test_what_is_unclear_is_named(demo, message):
    with pytest.raises(Refusal, match=message):
        evaluate(as_bytes(REFUSED[message]), demo)
