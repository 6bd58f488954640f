"""Keras models, each with its loss. `TaskModel` is all that the training loop knows of them."""
