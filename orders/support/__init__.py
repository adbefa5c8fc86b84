"""Errors, input checks, files and worker processes. None of it knows of learning."""
