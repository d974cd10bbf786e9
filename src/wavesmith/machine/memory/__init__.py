"""The memories that a launch has, and the one way in which instructions reach them."""
