"""Work on timed text that needs no network: words, passages, step markers and titles."""
