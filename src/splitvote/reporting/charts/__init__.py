"""The charts. Each draws a result on a matplotlib Axes."""
