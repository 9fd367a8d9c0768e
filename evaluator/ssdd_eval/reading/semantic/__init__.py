"""From PNG masks, arrays or instance masks to the ship pixels of each test image."""

from .pipeline import DEFAULT_THRESHOLD, read_ship_pixels, to_file, zip_masks

__all__ = ["DEFAULT_THRESHOLD", "read_ship_pixels", "to_file", "zip_masks"]
