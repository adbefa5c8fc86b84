"""The formula language: text becomes a small shape-checked tree, which has an exact value."""
