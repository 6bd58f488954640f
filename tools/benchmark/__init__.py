"""Times every verb and its Python call: python -m tools.benchmark."""
