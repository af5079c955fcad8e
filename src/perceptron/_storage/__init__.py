"""Saved models. A file and a pickle hold the same plain, versioned document."""
