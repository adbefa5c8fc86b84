/-! How a function of n grows, as n to a power times log n to a power. -/
