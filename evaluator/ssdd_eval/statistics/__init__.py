"""The bootstrap over images, and the one rule for when a difference is real."""
