"""One module per text format of steps, labels, chapters and results."""
