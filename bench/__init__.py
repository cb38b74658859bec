"""Bergy beside PyIceberg, Polars and DuckDB. Run it with `make bench`; rows.py lists what is measured."""
