"""What a detector's entry says of it: everything that was added to the paper's method, and the hardware."""

import platform
import re
from pathlib import Path

from .config import SIZES, Config
from .results import Details

SHAPES = {"bbox": "exact edges", "rbox": "rotated boxes", "segm": "masks"}


def describe(config: Config, parameters: int, tta: bool) -> Details:
    looks, fine_tuned = bool(config.look_widths), config.started_from is not None
    changes = {
        "the S2D backbone": config.s2d,
        "the scale-attention neck": config.scale_attention,
        f"Scale IoU (k₁ = {config.k1:g})": config.scale_iou,
        f"the small-ship gain ({config.gain} form)": config.gain != "off",
    }
    additions = {
        "mosaics of ship-centred tiles, with flips that fade out": True,
        "long ships kept off the fine levels": True,
        "rotation, with boxes taken from the training masks if there are any": config.rotated > 0,
        "extra tiles of land, clutter and false alarms": config.background > 0,
        "wide views of single images, against huge false boxes": config.wide_views > 0,
        "correction of the labels' sub-pixel offset": any(config.label_offset or ()),
        "the Muon optimiser": config.optimizer == "muon",
        "an L1 box loss throughout": config.l1 > 0,
        "box voting": config.vote_iou is not None,
        f"a second look at each box by a small U-Net, for {_second_look(config)}": looks,
        "training of the second look on the first stage's own boxes and false alarms": config.uses_proposals,
        "boxes rounded to whole pixels, as the training labels are": config.whole_pixels,
        "test-time augmentation at three zooms, with the second look taken twice": tta and looks,
        "test-time augmentation at three zooms": tta and not looks,
    }
    paper = SIZES["paper"]
    full = (config.widths, config.depths) == (paper.widths, paper.depths)
    size = "the paper's size" if full else f"the {config.size} size, not the paper's DarkNet-53"
    origin = "fine-tuned from earlier weights" if fine_tuned else "trained from scratch"
    return {
        "method": f"{'Second-look' if looks else 'Small-ship'} YOLOX ({config.size})",
        "description": f"YOLOX with {_listed(changes) or 'none of the four changes'}, {origin}. "
        f"This is {size}. Added to the paper's method: {_listed(additions)}.",
        "backbone": ("DarkNet-53" if full else f"DarkNet-{config.size}")
        + (" with S2D" if config.s2d else ""),
        "input_size": f"long side {config.long_side}" if config.long_side else "native",
        "parameters": round(parameters / 1e6, 2),
        "pretrained": fine_tuned,
        "extra_data": False,
        "tta": tta,
    }


def _second_look(config: Config) -> str:
    shapes = [SHAPES[task] for task in config.tasks]
    return f"{', '.join(shapes)} and scores weighted by predicted IoU"


def _listed(used: dict[str, bool]) -> str:
    return "; ".join(name for name, is_used in used.items() if is_used)


def processor_name(threads: int) -> str:
    about = Path("/proc/cpuinfo")  # on Linux, `platform` gives only the architecture
    model = re.search(r"model name\s*: (.+)", about.read_text()) if about.exists() else None
    name = model[1] if model else platform.processor() or platform.machine()
    return f"{name}, {threads} {'thread' if threads == 1 else 'threads'}"
