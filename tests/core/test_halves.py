import numpy as np

from rumorwatch.core.scoring.halves import from_halves, to_halves


def test_rounding_is_numpys_at_and_around_every_tie():
    halves = np.arange(0x7C00, dtype=np.uint16).view(np.float16).astype(np.float32)
    ties = (halves + np.append(halves[1:], np.float32(65536))) / 2
    sizes = np.concatenate([halves, ties, np.nextafter(ties, 0), np.nextafter(ties, np.inf), [1e-40, 1e30]])
    values = np.stack([sizes, -sizes], dtype=np.float32).T
    with np.errstate(over="ignore"):
        expected = values.astype(np.float16)
    assert to_halves(values).tobytes() == expected.tobytes()
    assert from_halves(expected).tobytes() == expected.astype(np.float64).tobytes()
