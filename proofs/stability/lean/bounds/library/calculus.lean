/-! Derivatives of functions of one number, and what follows from them. -/
