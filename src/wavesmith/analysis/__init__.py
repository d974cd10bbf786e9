"""What holds where in a program: its control flow, and one driver for facts that flow along it."""
