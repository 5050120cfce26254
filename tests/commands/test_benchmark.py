"""That the benchmark's work runs. No time is asserted."""

import json

from vos_tools import benchmark
from vos_tools.timing import dma, tqf

SHAPE = (2, 64, 96)


def test_the_report_has_ratios_and_memory(tmp_path, call):
    path = tmp_path / "figures.json"
    call(benchmark, "--only", "attention", "--small", "--repeats", 1, "--json", path)
    ours, peer, *_ = json.loads(path.read_text())["results"]
    assert ours["ratio"] == peer["seconds"] / ours["seconds"] and ours["peak_mb"] > 0


def test_the_networks_give_masks():
    assert tqf.bare_network(SHAPE, "cpu", "float32", 3)()[1].shape == (3, 16 * 24)
    assert tqf.segmenting(SHAPE, "float32", 2)()[0][1].masks.shape == SHAPE
    assert [len(ways) for ways in dma.episodes(SHAPE, 3, None)()] == [2, 2, 2]
