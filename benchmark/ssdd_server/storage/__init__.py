"""Where uploads, labels and images are kept."""
