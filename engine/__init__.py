"""All of the logic. It knows nothing of pages or terminals."""
