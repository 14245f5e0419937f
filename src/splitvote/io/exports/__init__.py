"""A file a labelling tool."""
