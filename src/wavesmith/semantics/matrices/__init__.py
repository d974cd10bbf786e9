"""Matrix instructions: where their elements lie, and what they compute."""
