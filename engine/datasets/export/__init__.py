"""A dataset for other programs: its images, labels, masks, groups and folds."""
