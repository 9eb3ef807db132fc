"""Image files in, upright pixels without metadata out."""
