"""Runs a kernel on the CPU: waves, memory, the scheduler, and observers of what happens."""
