/-! Bounds on absolute values, and the inequalities that give a radius. -/
