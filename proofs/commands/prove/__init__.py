"""`nofreelunch prove`."""
