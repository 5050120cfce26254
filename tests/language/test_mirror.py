import pytest

from tqf_d2.language.mirror import mirror_expression
from tqf_d2.language.text import normalize_expression


@pytest.mark.parametrize(
    ("text", "mirrored"),
    [
        ("bear walking left", "bear walking right"),
        ("The car going from Left to Right.", "the car going from right to left"),
        ("the leftmost bird on the right side", "the rightmost bird on the left side"),
        ("the star just left of the circle", "the star just right of the circle"),
        ("a man raising his right hand", "a man raising his left hand"),
        ("the dog moving leftwards", "the dog moving rightwards"),
        ("bikes swerving left and right", "bikes swerving right and left"),
        ("the fish circling clockwise", "the fish circling counter-clockwise"),
        ("the fish circling counter clockwise", "the fish circling clockwise"),
        ("the fish circling anticlockwise", "the fish circling clockwise"),
        ("the bright bird standing upright", "the bright bird standing upright"),
    ],
)
def test_directions_swap(text, mirrored):
    assert mirror_expression(text) == mirrored


@pytest.mark.parametrize(
    "text",
    [
        "the parrot that left the pole",
        "the bird that left",
        "the cub that was left behind",
        "the only cow that is left",
        "the car right behind the bus",
        "the man standing right next to the horse",
        "the left-handed player",
        "the boat heading east",
    ],
)
def test_unsure_senses_are_not_mirrored(text):
    assert mirror_expression(text) is None


def test_mirroring_real_sentences_twice_restores_them(sample_data):
    lines = (sample_data / "sentences/mevis.txt").read_text().splitlines()
    sided = [line for line in lines if "left" in line or "right" in line]
    pairs = [(line, once) for line in sided if (once := mirror_expression(line))]
    assert len(pairs) > 0.8 * len(sided)
    for line, once in pairs:
        assert mirror_expression(once) in (normalize_expression(line), None)
