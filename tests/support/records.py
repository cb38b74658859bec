"""Columns whose pages Bergy compresses without the codec's library, in each form that it has."""

import uuid

import numpy as np
import pyarrow as pa

COUNT = 150_000


def record_rows():
    random = np.random.default_rng(0)
    texts = [str(uuid.UUID(bytes=random.bytes(16))) for _ in range(COUNT)]
    return pa.table(
        {
            "id": np.arange(COUNT),
            "whole_bytes": random.integers(2**24, size=COUNT),
            "with_nulls": pa.array(random.integers(600_000, size=COUNT), mask=random.random(COUNT) < 0.1),
            "rising": 10**15 + random.integers(2_000_000, size=COUNT).cumsum(),
            "fraction": random.random(COUNT),
            "coded": random.geometric(0.3, COUNT),
            "text": texts,
        }
    )
