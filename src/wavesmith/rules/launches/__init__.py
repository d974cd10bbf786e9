"""The faults that only a launch shows. The pages load without NumPy, and `sanitizer` has the observers."""

from wavesmith.rules.launches.pages import RULES

__all__ = ["RULES"]
