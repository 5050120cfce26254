"""RefCOCO, RefCOCO+ and RefCOCOg: videos of one frame, which training turns into pseudo-clips."""

from collections import defaultdict
from collections.abc import Container
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vos_d2.data.annotations import RleAnnotation, Size, read_json
from vos_d2.data.masks import MaskSequence, compact_code
from vos_d2.data.pickles import read_pickle
from vos_d2.data.video import FrameFiles
from vos_d2.errors import expect_format

from .records import Expression, VideoRecord, make_record

# Who split each dataset, and the splits.
DATASETS = {
    "refcoco": ("unc", ("train", "val", "testA", "testB")),
    "refcoco+": ("unc", ("train", "val", "testA", "testB")),
    "refcocog": ("umd", ("train", "val", "test")),
}


@dataclass(frozen=True)
class CocoOutlines:
    image: Path
    size: Size
    segmentations: list[Any]  # polygons, or run lengths

    def read(self, size: Size, needed: Container[int] | None = None) -> list[MaskSequence]:
        tracks = [[compact_code(each, self.size)] for each in self.segmentations]
        return RleAnnotation(self.image, tracks).read(size)


def load_refcoco(coco: Path, name: str, split: str) -> list[VideoRecord]:
    with expect_format(coco / name, "RefCOCO"):
        refs = defaultdict(list)
        for ref in read_pickle(coco / name / f"refs({DATASETS[name][0]}).p"):
            if ref["split"] == split:
                refs[ref["image_id"]].append(ref)
        listing = read_json(coco / name / "instances.json")
        images = {image["id"]: image for image in listing["images"]}
        outlines = {entry["id"]: entry["segmentation"] for entry in listing["annotations"]}
        return [_record(coco / "train2014", images[i], refs[i], outlines) for i in refs]


def _record(
    folder: Path, image: dict[str, Any], refs: list[dict[str, Any]], outlines: dict[int, Any]
) -> VideoRecord:
    name, size = image["file_name"], (image["height"], image["width"])
    expressions = [
        Expression(str(sentence["sent_id"]), sentence["sent"], (index,))
        for index, ref in enumerate(refs)
        for sentence in ref["sentences"]
        if any(character.isalnum() for character in sentence["sent"])
    ]
    annotation = CocoOutlines(folder / name, size, [outlines[ref["ann_id"]] for ref in refs])
    frames = FrameFiles(folder, (name,))
    return make_record(str(image["id"]), frames, annotation, expressions, "best", ranked_frames=[0])
