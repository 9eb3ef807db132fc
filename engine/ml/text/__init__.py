"""Text in pixels: `reading` finds and reads it, and `screening` says which may name a patient."""
