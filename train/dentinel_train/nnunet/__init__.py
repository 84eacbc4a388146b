"""Turns a trained nnU-Net v2 model into a bundle."""


class Refused(Exception):
    """The model cannot be imported. The message names the cause, and what to do."""
