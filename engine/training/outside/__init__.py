"""Runs that are not trained here: a sheet of a vendor's scores, or one reader's answers."""
