"""Where a workspace can hold a patient's data, and how each place is cleared of it."""
