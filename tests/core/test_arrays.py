from collections import Counter

import numpy as np
import pytest

from dvindex.core import arrays


@pytest.mark.parametrize("largest", [1, 50, 2**30], ids=["no bits", "packed", "too wide to pack"])
def test_tally_equals_a_counter(monkeypatch, largest):
    monkeypatch.setattr(arrays, "_STEP", 7)
    rng, expected = np.random.default_rng(0), Counter()
    keys = rng.integers(0, largest, 6)
    parts = [[*rng.choice(keys, (2, size)), rng.integers(-9, 9, size)] for size in (0, 200, 1, 90)]
    for part in parts:
        for a, b, weight in zip(*part, strict=True):
            expected[a, b] += weight
    assert list(zip(*arrays.tally(*parts), strict=True)) == [(*key, total) for key, total in sorted(expected.items())]
