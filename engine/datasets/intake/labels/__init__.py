"""What comes with images: class folders, sheets, COCO files and masks."""
