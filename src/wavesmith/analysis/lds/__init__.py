"""Which words of LDS each wave of a workgroup uses."""
