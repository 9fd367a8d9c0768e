"""What one upload may hold. Below these, time and memory grow linearly."""

from ..errors import Refusal, TooLarge

MAX_BYTES = 128 * 2**20
MAX_DETECTIONS = 1_000_000
MAX_MEMBERS = 5_000
MAX_POLYGON_POINTS = 10_000
MAX_MASK_BYTES = 8 * 2**20
MAX_IMAGE_SIZES_AWAY = 10
# Filling a polygon takes time and memory in proportion to its outline's length, whatever its size in bytes.
MAX_OUTLINE_PIXELS = 500_000
MAX_MEAN_OUTLINE_PIXELS = 2_000


def max_members(test_images: int) -> int:
    """A folder of labels or masks has a file for each image, and macOS zips a shadow beside each."""
    return max(MAX_MEMBERS, 3 * test_images)


def max_rows(test_images: int, per_image: int) -> int:
    """Every detection that is scored fits, however many images there are."""
    return max(MAX_DETECTIONS, test_images * per_image)


def check_size(size: int, what: str = "The file") -> None:
    if size > MAX_BYTES:
        raise TooLarge(
            f"{what} is over the limit of {MAX_BYTES >> 20} MB. Round its numbers, save JSON without indents "
            "and masks as compressed RLE, or drop the lowest scores. "
            "If it holds PNG files, keep only the masks of the test images."
        )


def check_count(detections: int, limit: int) -> None:
    """`limit` is from `max_rows`, so a file that passes it has rows that would not be scored."""
    if detections > limit:
        raise Refusal(
            f"The file is over the limit of {limit:,} detections, which is more than are scored. "
            "Lower the number that your model keeps for each image."
        )
