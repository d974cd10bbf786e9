"""What holds at each place in a program: its control-flow graph, and the driver that runs analyses over it."""
