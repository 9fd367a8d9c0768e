from django.dispatch import Signal

# Sent after a dataset is loaded, and for every dataset when the site starts.
# Argument: `dataset`, a models.Dataset whose boards take submissions.
dataset_ready = Signal()
