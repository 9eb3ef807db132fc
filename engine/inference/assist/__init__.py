"""What models offer a person who is labelling: masks, labels and similar images."""
