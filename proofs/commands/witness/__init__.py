"""`nofreelunch witness`."""
