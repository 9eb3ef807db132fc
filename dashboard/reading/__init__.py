"""The viewer in which readers and adjudicators answer. It is made of the editor's parts."""
