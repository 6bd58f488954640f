"""The training loop that every task shares, and the run folder that it fills."""
