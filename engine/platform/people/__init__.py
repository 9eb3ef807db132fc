"""Who may use a workspace, and what they have done in it."""
