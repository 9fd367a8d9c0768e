"""From overlaps to numbers. Nothing here knows which task it scores."""
