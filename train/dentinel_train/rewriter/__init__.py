"""Distils a teacher's rewrites into a small image-blind rewriter, as stage 3 of EviDent-CBCT does."""


class Refusal(Exception):
    """Input that cannot be used. Its text names the cause and the fix."""
