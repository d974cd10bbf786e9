"""What each GPU is: targets as sets of named features, and opcode tables as data."""

import os

# Here, since a compiled module does not know its own folder.
TABLES = os.path.join(os.path.dirname(__file__), "tables")
