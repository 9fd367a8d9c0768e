"""Ships in a georeferenced scene as GeoJSON, which is in longitude and latitude (RFC 7946)."""

from typing import Any

import numpy as np
import shapely
from rasterio import transform, warp
from shapely.errors import ShapelyError
from shapely.ops import orient

from ssdd_eval import SSDDError

from .raster import GDAL_ERRORS, Raster, RasterFile
from .ships import Ship

Feature = dict[str, Any]

DECIMALS = 7  # of a degree: about a centimetre


def features(ships: list[Ship], raster: Raster, name: str) -> list[Feature] | None:
    """Each ship's rotated box, or else its box. None if the image is not georeferenced."""
    if not isinstance(raster, RasterFile):
        return None
    source = raster.source
    # Sentinel-1's products have control points, and no transform.
    georeference, crs = source.gcps if source.transform.is_identity else (source.transform, source.crs)
    if not georeference or not crs:
        return None
    if not ships:
        return []
    xs, ys = np.concatenate([ship.outline for ship in ships]).T
    try:
        curved = isinstance(georeference, list)
        with (
            transform.GCPTransformer(georeference, tps=True)
            if curved
            else transform.AffineTransformer(georeference) as mapping
        ):
            rings = np.transpose(mapping.xy(ys, xs, offset="ul")).reshape(-1, 4, 2)
        outlines = warp.transform_geom(crs, "EPSG:4326", list(shapely.polygons(rings)), precision=DECIMALS)
    except (*GDAL_ERRORS, ShapelyError) as error:
        raise SSDDError(
            f"{name} has coordinates that cannot be turned into longitude and latitude."
        ) from error
    return [
        {
            "type": "Feature",
            "geometry": shapely.geometry.mapping(orient(shapely.geometry.shape(outline))),
            "properties": {"image": name, "score": round(ship.scores["bbox"], 5)},
        }
        for ship, outline in zip(ships, outlines, strict=True)
    ]
