"""Times reduced CTC's loss plus gradient beside its peers: python -m tools.loss_benchmark."""
