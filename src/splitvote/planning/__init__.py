"""Study design and the bias sweep."""
