"""Bergy beside PyIceberg, Polars and DuckDB. Run it with `make bench`; rows/ has what is measured."""
