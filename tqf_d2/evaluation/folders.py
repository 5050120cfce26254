"""Score or submit any method's folder of PNGs."""

import zipfile
from pathlib import Path

from detectron2.data import MetadataCatalog
from tqdm import tqdm

from vos_d2.data.pngs import read_labels
from vos_d2.data.video import frame_size
from vos_d2.data.writing import atomic_file
from vos_d2.errors import UserError

from ..data.catalog import load_records
from ..data.records import VideoRecord
from . import EVALUATORS
from .predictions import load_predictions, mask_paths


def score_folder(dataset: str, folder: Path) -> dict[str, float | str]:
    records = load_records(dataset)
    if records[0]["annotation"] is None:
        raise UserError(f"The masks of {dataset} are withheld. Use 'submit', and upload the zip.")
    folder, evaluator = (
        _complete(folder, records),
        EVALUATORS[MetadataCatalog.get(dataset).evaluator_type](),
    )
    for record in tqdm(records, "Scoring", unit="video", disable=None):
        size = frame_size(record["frames"])
        evaluator.process(
            [{"record": record, "size": size}], [load_predictions(folder, record, size)]
        )
    return {**evaluator.evaluate()[evaluator.task], "protocol": evaluator.protocol}


def write_submission(dataset: str, folder: Path, path: Path) -> int:
    """Only the listed files go in, each checked against its video's size. Returns their number."""
    records = load_records(dataset)
    top = MetadataCatalog.get(dataset).get("zip_folder")
    if top is None:
        raise UserError(f"{dataset} has no evaluation server. Use 'score'.")
    folder = _complete(folder, records)
    with atomic_file(path) as file, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for record in tqdm(records, "Packing", unit="video", disable=None):
            size = frame_size(record["frames"])
            for png in _files(folder, record):
                read_labels(png, size)
                archive.write(png, Path(top, png.relative_to(folder)))
        return len(archive.namelist())


def _files(folder: Path, record: VideoRecord) -> list[Path]:
    return [path for e in record["expressions"] for path in mask_paths(folder, record, e)]


def _complete(folder: Path, records: list[VideoRecord]) -> Path:
    folder = folder / "Annotations" if (folder / "Annotations").is_dir() else folder
    missing = [path for record in records for path in _files(folder, record) if not path.is_file()]
    if missing:
        raise UserError(
            f"{folder} is incomplete: {len(missing)} masks are missing, such as {missing[0]}. "
            "Where nothing was found, save an empty mask."
        )
    return folder
