"""The fine networks, which read cross-sections of a jaw at 0.3 mm, and the simulated slabs that they learn from.

One follows the mandibular canal, and one outlines the ridge at a gap. See docs/training.md.
"""
