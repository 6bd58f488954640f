"""Networks with published weights. A missing checkpoint is an error, never random weights."""
