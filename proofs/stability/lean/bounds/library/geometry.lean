/-! Norms, limits and compactness in a Euclidean space. -/
