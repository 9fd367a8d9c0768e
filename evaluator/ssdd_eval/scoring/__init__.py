"""From predictions to reports. Nothing here knows which task it scores."""
