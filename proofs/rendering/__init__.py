"""Reports as a person reads them. Nothing here computes a result."""
