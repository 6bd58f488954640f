"""Flagfiles, and the scripts that make the tables in docs/results.md."""
