"""One summary of results, rendered as text, JSON, Markdown or HTML."""
