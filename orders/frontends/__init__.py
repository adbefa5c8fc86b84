"""Objectives read from other libraries."""
