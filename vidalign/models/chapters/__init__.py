"""MT-GBD, and the grid and cues that it shares with untrained chapters."""
