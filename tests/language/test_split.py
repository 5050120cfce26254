import random
import re
from pathlib import Path

import pytest

from tqf_d2 import split_expression
from vos_d2.errors import UserError


@pytest.mark.parametrize(
    ("text", "static", "relational", "motion"),
    [
        ("bear walking left", "bear", "", "walking left"),
        ("the bear walks left", "bear", "", "walks left"),
        ("the red car turning left", "red car", "", "turning left"),
        ("Dog Running Right", "Dog", "", "Running Right"),
        ("fish swimming up", "fish", "", "swimming up"),
        ("a person riding a bicycle", "person", "riding bicycle", ""),
        ("man in a red shirt kicking a ball", "man in red shirt", "kicking ball", ""),
        ("the parked car next to the bus", "car", "next to bus", "parked"),
        ("the blue star just left of the red one", "blue star", "just left of red one", ""),
        ("star under the red circle", "star", "under red circle", ""),
        ("square getting smaller", "square", "", "getting smaller"),
        ("the motionless circle", "circle", "", "motionless"),
        ("the square circling counter-clockwise", "square", "", "circling counter-clockwise"),
        ("the bird on the left", "bird", "on left", ""),
        ("the cat wagging its tail", "cat", "", "wagging tail"),
        ("the parrot that left the pole", "parrot", "left pole", ""),
        ("bear", "bear", "", ""),
        ("going left", "", "", "going left"),
    ],
)
def test_groups(text, static, relational, motion):
    split = split_expression(text)
    assert (split.static, split.relational, split.motion) == (
        static.split(),
        relational.split(),
        motion.split(),
    )


@pytest.mark.parametrize("text", ["", "  \n", "...", "a " * 300])
def test_empty_or_endless_sentences_are_refused(text):
    with pytest.raises(UserError, match=r"empty|Shorten"):
        split_expression(text)


def test_any_jumble_keeps_every_character_in_place():
    rng = random.Random(0)
    parts = [
        "the",
        "left",
        "of",
        "to",
        "'s",
        ",",
        "moving",
        "İ",
        "熊",
        "is",
        "by",
        "up",
        "\t",
        "a-b",
    ]
    for _ in range(200):
        text = " ".join(rng.choices(parts, k=rng.randint(0, 8))) + rng.choice([" x", " to", " the"])
        words = split_expression(text).words
        assert all(text[word.start : word.end] == word.text for word in words)
        assert "".join(word.text for word in words) == "".join(text.split())


@pytest.fixture(scope="module")
def mevis_lines(sample_data):
    return (sample_data / "sentences/mevis.txt").read_text().splitlines()


def test_every_mevis_expression_has_some_grouped_word(mevis_lines):
    for line in mevis_lines:
        split = split_expression(line)
        assert split.static or split.relational or split.motion, line


@pytest.mark.parametrize("letter", "SRM")
def test_precision_and_recall_on_held_out_sentences(mevis_lines, letter):
    rows = Path(__file__).with_name("word_groups.txt").read_text().splitlines()
    rows = [row.split() for row in rows if not row.startswith("#")]
    assert len(rows) == 150
    hits = predicted = labelled = 0
    for number, labels in rows:
        line = mevis_lines[int(number) - 1]
        grouped = [word for word in split_expression(line).words if word.group]
        for span, label in zip(re.finditer(r"\S+", line), labels, strict=True):
            inside = (w.group.name[0] for w in grouped if span.start() <= w.start < span.end())
            ours = next(inside, "-")
            hits += ours == label == letter
            predicted += ours == letter
            labelled += label == letter
    print(f"precision {hits / predicted:.1%}, recall {hits / labelled:.1%} of {labelled} words")
    assert min(hits / predicted, hits / labelled) >= 0.9
