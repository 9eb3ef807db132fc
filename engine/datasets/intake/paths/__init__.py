"""What the names of folders and files say: splits, classes, sources, patients and copies."""
