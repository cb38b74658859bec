"""Builders that gather changes to a table's metadata."""
