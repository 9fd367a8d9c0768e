"""One experiment's settings, and the sizes of the detector."""

from typing import Annotated, Literal

from msgspec import Meta, Struct
from msgspec.structs import replace

Count = Annotated[int, Meta(ge=1)]
Share = Annotated[float, Meta(ge=0, le=1)]
Positive = Annotated[float, Meta(gt=0)]
NotNegative = Annotated[float, Meta(ge=0)]

STRIDES = (8, 16, 32)


class Config(Struct, frozen=True, forbid_unknown_fields=True):
    """The defaults are the paper's detector at the `nano` size. Old weights get them for missing keys."""

    size: str = "nano"

    # Filled in by training.
    tasks: tuple[str, ...] = ("bbox",)  # those for which it saw labels
    whole_pixels: bool = False  # the labels' boxes lie on whole pixels, so the second look's do too
    started_from: str | None = None  # the SHA-256 of the weights that were fine-tuned

    # The paper's four changes to YOLOX.
    s2d: bool = True
    scale_attention: bool = True
    scale_iou: bool = True
    gain: Literal["off", "lifted", "printed"] = "lifted"
    k1: float = -2.0  # printed as +2, which rewards worse boxes
    k2: Positive = 1 / 16
    scale_iou_in_assignment: bool = False
    scale_iou_in_nms: bool = False

    # Network. Stages end at stride 32; with no stem, the first goes straight to its stride.
    stem: Annotated[int, Meta(ge=0)] = 0
    widths: Annotated[tuple[Count, ...], Meta(min_length=4, max_length=5)] = (32, 64, 96, 128)
    depths: tuple[Annotated[int, Meta(ge=0)], ...] = (1, 2, 2, 1)
    neck_width: Count = 48
    head_depth: Count = 1

    # The second look, which gives rotated boxes and masks. Without widths there is none.
    look_widths: Annotated[tuple[Count, ...], Meta(max_length=5)] = ()
    look_batch: Annotated[int, Meta(ge=2)] = 24
    look_hits: Share = 0.0  # of `look_batch`, cut around the first stage's own boxes, and not around labels
    look_alarms: Annotated[int, Meta(ge=0)] = 0  # more crops in each batch, of its false alarms
    look_turned: Share = 0.75  # of crops at the start, falling to none: mirrors and quarter turns

    # Input.
    long_side: Count | None = None  # images are resized to this; None keeps their own resolution
    canvas: Annotated[int, Meta(ge=64, multiple_of=32)] = 320
    batch: Count = 3
    label_offset: tuple[float, float] | None = None  # from ships to their labels, in pixels; None measures it
    margin: tuple[Count, Count] = (20, 96)  # pixels that a mosaic tile adds to its ship's width and height
    zoom: Annotated[float, Meta(ge=1)] = 1.5
    flipped: Share = 0.4  # of tiles at the start, falling to none; quarter turns too
    rotated: Share = 0.5  # of tiles; needs mask labels
    unwarped: Share = 0.25  # of tiles, neither zoomed nor rotated
    background: Share = 0.25  # of tiles, cut from land, clutter and false alarms
    wide_views: Share = 0.0  # of canvases, filled by one piece of one image
    calm: Share = 0.15  # of the run, at its end, with wider tiles and less warping

    # Optimisation.
    optimizer: Literal["muon", "sgd"] = "muon"
    rate: Positive = 0.006
    momentum: Share = 0.9
    weight_decay: NotNegative = 0.08
    warmup: Count = 50
    l1: NotNegative = 1.0
    steps: Count = 18_000
    minutes: Positive | None = None  # if set, the schedule follows the clock and `steps` is ignored
    seed: Annotated[int, Meta(ge=0)] = 0
    holdout: Annotated[float, Meta(ge=0, lt=1)] = 0.0  # share of the training images kept for scoring

    # Inference.
    nms_iou: Share = 0.6
    vote_iou: Share | None = 0.7  # a kept box is the mean of those that overlap it this much

    def __post_init__(self) -> None:
        if len(self.depths) != len(self.widths):
            raise ValueError("`depths` and `widths` must be equally long")
        if self.margin[0] > self.margin[1]:
            raise ValueError("`margin` is the least, then the most")

    @property
    def uses_proposals(self) -> bool:
        """Whether the second look trains on what the first stage finds."""
        return bool(self.look_widths and (self.look_hits or self.look_alarms))

    def input_scale(self, shape: tuple[int, ...]) -> float:
        """By how much an image of that shape is resized for the first stage."""
        return self.long_side / max(shape) if self.long_side else 1


SIZES = {
    "nano": Config(look_widths=(16, 32, 48, 64), look_hits=0.5, look_alarms=4, wide_views=0.15),
    "large": Config(
        size="large",
        widths=(48, 96, 160, 224),
        depths=(1, 3, 3, 1),
        neck_width=80,
        look_widths=(24, 48, 72, 96),
        look_hits=0.5,
        look_alarms=4,
        batch=4,
        wide_views=0.15,
        rate=0.005,
    ),
    "paper": Config(
        size="paper",
        stem=32,
        widths=(64, 128, 256, 512, 1024),
        depths=(1, 2, 8, 8, 4),
        neck_width=256,
        head_depth=2,
        long_side=640,
        canvas=640,
        batch=8,
        label_offset=(0.0, 0.0),
        margin=(160, 480),
        flipped=1.0,
        rotated=0.0,
        background=0.0,
        calm=0.05,
        optimizer="sgd",
        rate=0.0025,
        weight_decay=0.0025,
        warmup=500,
        l1=0.0,
        steps=34_800,  # YOLOX's 300 epochs, on 928 images
        nms_iou=0.65,
        vote_iou=None,
    ),
}


def for_fine_tuning(start: Config) -> Config:
    """A short, gentle run of the same network. Weights without a second look get their size's."""
    size = SIZES.get(start.size, SIZES["nano"])
    return replace(
        start,
        look_widths=start.look_widths or size.look_widths,
        look_hits=size.look_hits,
        look_alarms=size.look_alarms,
        wide_views=size.wide_views,
        label_offset=size.label_offset,
        rate=size.rate / 3,
        steps=3000,
        minutes=None,
        seed=0,
        holdout=0.0,
    )
