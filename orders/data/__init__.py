"""The user's tables: files, data frames and arrays."""
