"""Random search for violations, and their exact replay."""
