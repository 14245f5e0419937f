"""A file a layout of votes."""
