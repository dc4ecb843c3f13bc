import pytest

from shapecorr.evaluation.pairs import choose_pairs


@pytest.mark.parametrize(
    ("protocol", "expected"),
    [
        ("to-reference", "ar br"),
        ("from-reference", "ra rb"),
        ("ordered", "ab ar ba br ra rb"),
        ("ordered-40", "ab ar ba br ra rb"),
        ("with-self", "aa ab ar ba bb br ra rb rr"),
        ("unordered", "ab ar br"),
    ],
)
def test_protocols(protocol, expected):
    assert ["".join(pair) for pair in choose_pairs(protocol, "abr", "r")] == expected.split()


def test_the_sample_depends_on_the_seed_alone():
    first, again, other = (choose_pairs("ordered-40", range(20), 0, seed=s) for s in (1, 1, 2))
    assert first == again != other
    assert len(set(first)) == 40 and all(source != target for source, target in first)
