"""What each operation computes, written once over values that can be swapped."""
