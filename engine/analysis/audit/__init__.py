"""The dataset check: what could make a score untrue, found before any training."""
