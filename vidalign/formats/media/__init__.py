"""Video files, through PyAV. It is slow to load, so the rest of `formats` imports this late."""
