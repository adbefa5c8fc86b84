"""`nofreelunch recheck`."""
