"""Models at work.

`recognition` applies a final model to new images and checklists. `inspections` keeps what a person
then settled, and `learning` teaches the next model from that. `assist` suggests masks and labels
from the inference process. `portable` exports and loads a model as one file.
"""
