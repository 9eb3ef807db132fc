"""Using a finished model on new images, up to a checklist."""
