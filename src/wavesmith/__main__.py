"""`python -m wavesmith`."""

from wavesmith.cli import script

script()
