/-! Laws of the functions of one number. -/
