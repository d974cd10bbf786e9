"""Rewrites that patch the author's text."""
