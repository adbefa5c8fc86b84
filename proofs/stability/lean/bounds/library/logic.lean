/-! Logic, equality and order. -/
