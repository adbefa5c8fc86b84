/-! How fast a function of a point can change. -/
