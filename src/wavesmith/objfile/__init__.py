"""ELF, descriptors, metadata and bundles. An `Image` is what is read, and what is written."""
