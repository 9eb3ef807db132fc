"""A small drawn sample of each kind of dataset, and the code that draws it."""
