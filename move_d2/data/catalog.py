"""Dataset names. A folder's path is a name too."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from detectron2.data import DatasetCatalog, MetadataCatalog

from vos_d2.data import jhmdb
from vos_d2.data.people import PEOPLE_SPLITS, ensure_people_split
from vos_d2.data.root import downloaded_folder
from vos_d2.data.shapes import MOTION_SPLITS, ensure_motion_split
from vos_d2.errors import UserError

from .jhmdb import load_jhmdb_actions
from .move import NON_OVERLAPPING, OVERLAPPING, load_move
from .people import load_people
from .records import FewShotDataset
from .youtube_vis import load_youtube_vis

TASK = "few_shot"
# The videos and classes of each release, where they are known.
RELEASES = {"move_os": (4300,), "move_ns": (4300,), "jhmdb_actions": (928, 21)}


def register(name: str, load: Callable[[], FewShotDataset]) -> None:
    DatasetCatalog.register(name, load)
    MetadataCatalog.get(name).set(task=TASK)


def dataset_names() -> list[str]:
    return [name for name in DatasetCatalog if MetadataCatalog.get(name).get("task") == TASK]


def is_known(name: str) -> bool:
    return _loader(name) is not None


def load_dataset(name: str) -> FewShotDataset:
    if load := _loader(name):
        return load()
    raise UserError(
        f"No few-shot dataset '{name}'. Give a folder that holds annotations/, puppet_mask/ or "
        f"train.json, or one of: {', '.join(dataset_names())}."
    )


def _loader(name: str) -> Callable[[], FewShotDataset] | None:
    folder = Path(name).expanduser()
    if name in dataset_names():
        return partial(DatasetCatalog.get, name)
    if (folder / "annotations").is_dir():
        return partial(load_move, folder, OVERLAPPING if (folder / OVERLAPPING).exists() else None)
    if (folder / "puppet_mask").is_dir():
        return partial(load_jhmdb_actions, folder)
    return partial(load_youtube_vis, folder) if (folder / "train.json").is_file() else None


def _load_motions(split: str) -> FewShotDataset:
    return load_move(ensure_motion_split(split))


def _load_people(split: str) -> FewShotDataset:
    return load_people(ensure_people_split(split))


def _load_move(groups: str) -> FewShotDataset:
    return load_move(downloaded_folder("MOVE_release", "MOVE", "move"), groups)


for _split in MOTION_SPLITS:
    register(f"motions_{_split}", partial(_load_motions, _split))
for _split in PEOPLE_SPLITS:
    register(_split.replace("jhmdb_", "jhmdb_actions_"), partial(_load_people, _split))
register("move_os", partial(_load_move, OVERLAPPING))
register("move_ns", partial(_load_move, NON_OVERLAPPING))
register("jhmdb_actions", lambda: load_jhmdb_actions(downloaded_folder(*jhmdb.FOLDER_NAMES)))
register("ytvis_few_shot", lambda: load_youtube_vis(downloaded_folder("Youtube-VOS/train")))
