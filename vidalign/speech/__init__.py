"""Timed text: transcription, passages, step markers and titles. No TensorFlow."""
