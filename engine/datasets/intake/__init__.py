"""Files and label sheets in, upright pixels without metadata out."""
