"""A window onto a field."""
