"""Results with no training set: chapters, and written steps timed from speech."""
