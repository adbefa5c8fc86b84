"""Whether an objective is uniformly stable. `rules/` is trusted; the rest only suggests."""
