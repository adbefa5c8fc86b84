"""For each command: its function, its report, and the replay of that report."""
