"""The aligner, which learns steps from their order."""
