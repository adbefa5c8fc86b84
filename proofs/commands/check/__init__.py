"""`nofreelunch check`."""
