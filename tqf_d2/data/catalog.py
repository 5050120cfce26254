"""Dataset names. A folder's path is a name too."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from detectron2.data import DatasetCatalog, MetadataCatalog

from vos_d2.data import jhmdb, people, shapes
from vos_d2.data.root import downloaded_folder
from vos_d2.errors import UserError, survivable

from ..language.text import normalize_expression
from . import mevis, refcoco
from .a2d import load_a2d
from .davis import load_davis
from .jhmdb import load_jhmdb
from .records import VideoRecord
from .youtube_vos import load_youtube_vos

# The videos and sentences of each release, where they are known.
RELEASES = {
    "mevis_train": (1662, 23051),
    "mevis_valid_u": (50, 793),
    "mevis_valid": (140, 2236),
    "mevis_v2_train": (1662, 27502),
    "mevis_v2_valid_u": (50, 907),
    "mevis_v2_valid": (140, 2523),
    "ref_ytvos_train": (3471, None),
    "ref_ytvos_valid": (202, 834),
    "ref_davis_train": (60, None),
    "ref_davis_val": (30, 244),
    "a2d_sentences_test": (737, 1295),
    "jhmdb_sentences": (928, 928),
}


def register(
    name: str, load: Callable[[], list[VideoRecord]], evaluator_type: str, **metadata: Any
) -> None:
    DatasetCatalog.register(name, load)
    MetadataCatalog.get(name).set(evaluator_type=evaluator_type, task="referring", **metadata)


def is_known(name: str) -> bool:
    """A folder in one of the layouts is registered on the way."""
    folder = Path(name).expanduser()
    if name in dataset_names():
        return True
    if any((folder / listing).exists() for listing in mevis.V1 + mevis.V2):
        register(name, partial(mevis.load_mevis, folder), "j_and_f", zip_folder="")
    elif (folder / jhmdb.SAMPLE_LIST).exists():
        register(name, partial(load_jhmdb, folder), "ranked_iou")
    return name in dataset_names()


def load_records(name: str) -> list[VideoRecord]:
    if not is_known(name):
        raise UserError(
            f"No dataset '{name}'. Give a folder that holds meta_expressions.json or "
            f"{jhmdb.SAMPLE_LIST}, or one of: {', '.join(dataset_names())}."
        )
    records: list[VideoRecord] = [r for r in DatasetCatalog.get(name) if r["expressions"]]
    if not records:
        raise UserError(f"The dataset {name} has no video with a sentence. See docs/datasets.md.")
    for record in records:  # now, rather than hours into a run
        for expression in record["expressions"]:
            try:
                normalize_expression(expression.text)
            except UserError as error:
                where = f"{name}, video {record['video_id']}, expression {expression.name}"
                with survivable():
                    raise UserError(f"{where}: {error}") from error
    return records


def dataset_names() -> list[str]:
    return [name for name in DatasetCatalog if MetadataCatalog.get(name).get("task") == "referring"]


def _downloaded(load: Callable[..., Any], folders: list[str], *arguments: Any) -> Callable[[], Any]:
    return lambda: load(downloaded_folder(*folders), *arguments)


def _load_shapes(split: str) -> list[VideoRecord]:
    return mevis.load_mevis(shapes.ensure_split(split))


def _load_people(name: str) -> list[VideoRecord]:
    records = mevis.load_mevis(people.ensure_people_split(name))
    return [{**record, "ranked_frames": record["labelled_frames"]} for record in records]


def _register_all() -> None:
    for name in people.PEOPLE_SPLITS:
        register(name, partial(_load_people, name), "j_and_f")
    for split in shapes.SPLITS:
        register(f"shapes_{split}", partial(_load_shapes, split), "j_and_f")
    for split in ("train", "valid_u", "valid"):
        v1 = [f"mevis/{split}", f"MeViS/{split}"]
        v2 = [f"mevis_v2/{split}", f"MeViSv2/{split}", *v1]
        for name, folders, listings in [("mevis", v1, mevis.V1), ("mevis_v2", v2, mevis.V2)]:
            load = _downloaded(mevis.load_mevis, folders, listings)
            register(f"{name}_{split}", load, "j_and_f", zip_folder="")
    for split in ("train", "valid", "test"):
        load = _downloaded(load_youtube_vos, ["ref-youtube-vos"], split)
        register(f"ref_ytvos_{split}", load, "j_and_f", zip_folder="Annotations")
    for split in ("train", "val"):
        register(f"ref_davis_{split}", _downloaded(load_davis, ["ref-davis"], split), "davis")
    for split in ("train", "test"):
        load = _downloaded(load_a2d, ["a2d_sentences"], split)
        register(f"a2d_sentences_{split}", load, "ranked_iou")
    for name, part in {"sentences": None, "train": "train", "val": "val"}.items():
        load = _downloaded(load_jhmdb, list(jhmdb.FOLDER_NAMES), part)
        register(f"jhmdb_{name}", load, "ranked_iou")
    for name, (_, splits) in refcoco.DATASETS.items():
        for split in splits:
            load = _downloaded(refcoco.load_refcoco, ["coco"], name, split)
            register(f"{name}_{split}", load, "ranked_iou")


_register_all()
