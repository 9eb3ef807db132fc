"""Draws the sample. Run `python -m sample_data.draw [OUT_DIR]` to redraw all of it."""
