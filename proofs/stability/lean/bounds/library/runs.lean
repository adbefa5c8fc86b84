/-! Proximal gradient steps from 0, on all the rows or on one row at a time. -/
