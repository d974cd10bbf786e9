"""Counts what each instruction of a launch does. Only `rows` can be imported without NumPy."""
