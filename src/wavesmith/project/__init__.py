"""What a project has said about its files: its settings, and the findings that it does not want to hear of."""
