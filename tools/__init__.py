"""Programs that make the weights that Wardlens ships. They are not installed with it."""
