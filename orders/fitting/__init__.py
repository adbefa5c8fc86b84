"""Loading an algorithm, and fitting it where it can do no harm."""
