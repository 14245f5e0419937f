"""The charts, as functions that draw a result on a matplotlib Axes and return it."""
