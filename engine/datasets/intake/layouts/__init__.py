"""The layouts in which labelling tools save their work, each with its reader."""
