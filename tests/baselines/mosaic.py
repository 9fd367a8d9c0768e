"""A split's images side by side in one scene, and the scene's detections handed back to them."""

import numpy as np


def mosaic(pictures, width=7800):
    """The scene, and each picture's left and top in it."""
    corners_of, x, y, tallest = {}, 0, 0, 0
    for picture in sorted(pictures, key=lambda picture: len(picture.pixels)):
        rows, columns = picture.pixels.shape
        if x + columns > width:
            x, y = 0, y + tallest
        corners_of[picture.id], x, tallest = (x, y), x + columns, rows
    scene = np.zeros((y + tallest, width), np.uint8)
    for picture in pictures:
        (x, y), (rows, columns) = corners_of[picture.id], picture.pixels.shape
        scene[y : y + rows, x : x + columns] = picture.pixels
    return scene, corners_of


def handed_back(rows, task, pictures, corners_of):
    """Each box or rotated box, in the pixels of the picture that holds its centre."""
    lows = np.array([corners_of[picture.id] for picture in pictures])
    highs = lows + [picture.pixels.shape[::-1] for picture in pictures]
    found = []
    for row in rows:
        points = np.reshape(row["bbox"], (-1, 2))
        centre = points[0] + points[1] / 2 if task == "bbox" else points.mean(0)
        owner = np.maximum(lows - centre, centre - highs).max(1).argmin()
        points[: 1 if task == "bbox" else 4] -= lows[owner]
        found.append(row | {"image_id": pictures[owner].id, "bbox": points.ravel().tolist()})
    return found
