"""What scalar code computes: each register as a term, and what the branches of a path have shown about the terms."""
