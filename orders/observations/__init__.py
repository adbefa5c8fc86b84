"""What can be seen of a solver by running it."""
