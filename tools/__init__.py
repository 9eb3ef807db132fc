"""Programs that make the weights that Wardlens ships, or help to install it. Not in the wheel."""
