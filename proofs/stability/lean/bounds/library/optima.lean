/-! Minimisers, and how far they move. -/
