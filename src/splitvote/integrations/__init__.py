"""scikit-learn, Dask and peerannot."""
