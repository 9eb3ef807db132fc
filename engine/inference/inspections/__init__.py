"""Inspections: a table held against a checklist, settled by a person, and kept."""
