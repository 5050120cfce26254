"""Dataset names. A folder's path is a name too."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from detectron2.data import DatasetCatalog, MetadataCatalog

from vos_d2.data import jhmdb, shapes
from vos_d2.data.root import downloaded_folder
from vos_d2.errors import UserError

from ..language.text import normalize_expression
from .jhmdb import SAMPLE_LIST, load_jhmdb
from .mevis import load_mevis
from .records import VideoRecord

JHMDB_SPLITS = {"jhmdb_sentences": None, "jhmdb_train": "train", "jhmdb_val": "val"}


def register(name: str, load: Callable[[], list[VideoRecord]], evaluator_type: str) -> None:
    DatasetCatalog.register(name, load)
    MetadataCatalog.get(name).set(evaluator_type=evaluator_type, task="referring")


def load_records(name: str) -> list[VideoRecord]:
    if name not in _names():
        _register_folder(name)
    records: list[VideoRecord] = DatasetCatalog.get(name)
    if not records:
        raise UserError(f"The dataset {name} has no video with a sentence. See docs/datasets.md.")
    for record in records:  # now, rather than hours into a run
        for expression in record["expressions"]:
            try:
                normalize_expression(expression.text)
            except UserError as error:
                where = f"{name}, video {record['video_id']}, expression {expression.name}"
                raise UserError(f"{where}: {error}") from error
    return records


def _names() -> list[str]:
    return [name for name in DatasetCatalog if MetadataCatalog.get(name).get("task") == "referring"]


def _register_folder(name: str) -> None:
    folder = Path(name).expanduser()
    if (folder / "meta_expressions.json").exists():
        register(name, partial(load_mevis, folder), "j_and_f")
    elif (folder / SAMPLE_LIST).exists():
        register(name, partial(load_jhmdb, folder), "ranked_iou")
    else:
        raise UserError(
            f"No dataset '{name}'. Give a folder that holds meta_expressions.json or "
            f"{SAMPLE_LIST}, or one of: {', '.join(_names())}."
        )


def _load_shapes(split: str) -> list[VideoRecord]:
    return load_mevis(shapes.ensure_split(split))


def _load_mevis(split: str) -> list[VideoRecord]:
    return load_mevis(downloaded_folder(f"mevis/{split}", f"MeViS/{split}"))


def _load_jhmdb(split: str | None) -> list[VideoRecord]:
    return load_jhmdb(downloaded_folder(*jhmdb.FOLDER_NAMES), split)


for _split in shapes.SPLITS:
    register(f"shapes_{_split}", partial(_load_shapes, _split), "j_and_f")
for _split in ("train", "valid_u"):
    register(f"mevis_{_split}", partial(_load_mevis, _split), "j_and_f")
for _name in JHMDB_SPLITS:
    register(_name, partial(_load_jhmdb, JHMDB_SPLITS[_name]), "ranked_iou")
