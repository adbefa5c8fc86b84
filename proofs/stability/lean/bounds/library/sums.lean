/-! Sums over the features and over the rows. -/
