/-! Affine, convex and strongly convex functions of a point. -/
