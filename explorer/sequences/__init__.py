"""The views of sequence clustering."""
