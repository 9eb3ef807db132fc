"""Few-shot conditional learning: arrays in, values out.

After "Few-Shot Conditional Learning: Automatic and Reliable Device Classification for Medical Test
Equipment". Section numbers here are that paper's, and docs/paper.md lists the departures.
"""
