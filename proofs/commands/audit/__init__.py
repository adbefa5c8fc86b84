"""`nofreelunch audit`."""
