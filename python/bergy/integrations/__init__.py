"""Adapters for Ray, Dagster and rivers. Each imports its framework, so none is loaded until asked for."""
