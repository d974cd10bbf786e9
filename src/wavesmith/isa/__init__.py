"""What each GPU is: targets as sets of named features, and opcode tables as data."""
