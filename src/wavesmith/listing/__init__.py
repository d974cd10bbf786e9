"""A code object as source that people can edit and assemble again."""

from wavesmith.listing.writer import listing_of

__all__ = ["listing_of"]
