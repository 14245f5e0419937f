"""The default method. ``choice`` picks a model by the input, and the other files fit them."""
