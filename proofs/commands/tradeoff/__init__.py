"""`nofreelunch tradeoff`."""
