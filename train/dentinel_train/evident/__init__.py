"""The networks of EviDent-CBCT (Hao et al., arXiv 2610.02375), trained on a site's own data."""


class Refused(Exception):
    """The input cannot be used. The message says why, and what to do."""
