"""Each benchmark in miniature, laid out as its download is, quirks included.

Every video shows two boxes that move right by a pixel a frame.
"""

import json
import pickle

import h5py
import numpy as np
from PIL import Image

from vos_d2.data.masks import encode_mask
from vos_d2.data.pngs import PALETTE
from vos_d2.data.writing import write_video

SIZE = (32, 48)
STEMS = ["00010", "00015", "00025"]


def labels(t):
    picture = np.zeros(SIZE, np.uint8)
    picture[2:12, 4 + t : 24 + t] = 1
    picture[18:28, 20 + t : 30 + t] = 2
    return picture


def frame(t):
    return np.array([[0, 0, 0], [250, 0, 0], [0, 0, 250]], np.uint8)[labels(t)]


def write(path, contents, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(contents, np.ndarray):
        image = Image.fromarray(contents)
        if contents.ndim == 2:
            image.putpalette(PALETTE)
        image.save(path)
    else:
        path.write_text(contents if isinstance(contents, str) else json.dumps(contents), encoding)


def write_frames(folder, stems=STEMS):
    for t, stem in enumerate(stems):
        write(folder / f"{stem}.jpg", frame(t))


def mevis(root):
    for split in ("train", "valid_u", "valid"):
        folder = root / "mevis" / split
        write_frames(folder / "JPEGImages/v")
        ids = [[7], [7, 8], []]
        entries = [{"exp": text} for text in ("red box moving", "both boxes", "a cat")]
        if split != "valid":
            entries = [entry | {"anno_id": each} for entry, each in zip(entries, ids, strict=True)]
            tracks = {6 + n: [encode_mask(labels(t) == n) for t in range(3)] for n in (1, 2)}
            write(folder / "mask_dict.json", tracks)
        v2 = "meta_expressions_v2_release" if split == "valid" else "meta_expressions_v2"
        for name, count in {"meta_expressions": 2, v2: 3}.items():
            video = {"frames": STEMS, "expressions": dict(enumerate(entries[:count]))}
            write(folder / f"{name}.json", {"videos": {"v": video}})


def ref_ytvos(root):
    folder = root / "ref-youtube-vos"
    named = {"0": {"exp": "the blue box", "obj_id": "2"}, "1": {"exp": "a red box", "obj_id": "1"}}
    plain = {"frames": STEMS, "expressions": {"0": {"exp": "the blue box"}}}
    lists = {"train": {"v": {"frames": STEMS, "expressions": named}}, "test": {"moved": plain}}
    for split, videos in (lists | {"valid": {"v": plain, "moved": plain}}).items():
        write(folder / f"meta_expressions/{split}/meta_expressions.json", {"videos": videos})
        write_frames(folder / split / "JPEGImages" / next(iter(videos)))
    for t, stem in enumerate(STEMS):
        write(folder / f"train/Annotations/v/{stem}.png", labels(t))


def ref_davis(root):
    folder, stems = root / "ref-davis", ["00000", "00001", "00002"]
    write_frames(folder / "DAVIS/JPEGImages/480p/classic-car", stems)
    for t, stem in enumerate(stems):
        picture = labels(t)
        picture[30:] = 255
        write(folder / f"DAVIS/Annotations_unsupervised/480p/classic-car/{stem}.png", picture)
    for split in ("train", "val"):
        write(folder / f"DAVIS/ImageSets/2017/{split}.txt", "classic-car\n")
    for person, encoding in {1: "utf-8", 2: "latin-1"}.items():
        for seen in ("", "_full_video"):
            text = 'clasic-car 2 "a blue coupé"\r\nclasic-car 1 "a red box"\r\nbear 1 "a bear"\r\n'
            write(
                folder / f"davis_text_annotations/Davis17_annot{person}{seen}.txt", text, encoding
            )


def a2d(root):
    folder, splits = root / "a2d_sentences", {"first": 0, "second": 1, "missed": 1}
    rows = [f"{name},15,0:00,0:04,32,48,12,2,{flag}\n" for name, flag in splits.items()]
    write(folder / "Release/videoset.csv", "".join(rows))
    write(folder / "text_annotations/a2d_missed_videos.txt", "missed\n")
    lines = ["video_id,instance_id,query", "second,1 (copy),a stray row", "missed,0,not there"]
    (folder / "Release/clips320H").mkdir()
    for name in ("first", "second"):
        lines += [f'{name},0,"a box, red"', f"{name},1,a blue box"]
        write_video(folder / f"Release/clips320H/{name}.mp4", map(frame, range(12)), 24)
        masks = folder / "text_annotations/a2d_annotation_with_instances" / name
        masks.mkdir(parents=True)
        for number, ids in {3: [1, 0], 9: [1]}.items():
            with h5py.File(masks / f"{number:05d}.h5", "w") as file:
                file["instance"] = np.array(ids, float)
                file["reMask"] = np.squeeze([(labels(number - 1) == i + 1).T for i in ids]) * 1
    write(folder / "text_annotations/a2d_annotation.txt", "\n".join(lines))


def refcoco(root):
    folder = root / "coco"
    write(folder / "train2014/COCO_5.jpg", frame(0))
    image = {"id": 5, "file_name": "COCO_5.jpg", "height": SIZE[0], "width": SIZE[1]}
    overlapping_parts = [[4, 2, 18, 2, 18, 12, 4, 12], [10, 2, 24, 2, 24, 12, 10, 12]]
    runs = {"size": list(SIZE), "counts": [20 * 32 + 18, *[10, 22] * 9, 10, 4 + 18 * 32]}
    objects = [{"id": 1, "segmentation": overlapping_parts}, {"id": 2, "segmentation": runs}]
    refs = [
        {"ann_id": n, "image_id": 5, "split": split, "file_name": f"COCO_5_{n}.jpg"}
        | {"sentences": [{"sent_id": n, "sent": text}]}
        for split in ("train", "val")
        for n, text in {1: "upper box", 2: "the cafe sign"}.items()
    ]
    # As Python 2 stored text: bytes, here with a Latin-1 letter.
    python2 = pickle.dumps(refs, 0).replace(b"Vthe cafe sign\n", b"S'the caf\\xe9 sign'\n")
    for name, splitter in {"refcoco": "unc", "refcoco+": "unc", "refcocog": "umd"}.items():
        write(folder / name / "instances.json", {"images": [image], "annotations": objects})
        (folder / name / f"refs({splitter}).p").write_bytes(python2)


def ytvis(root):
    folder, videos, annotations = root / "Youtube-VOS/train", [], []
    for number in range(24):
        write_frames(folder / f"JPEGImages/v{number}")
        videos.append({"id": number, "file_names": [f"v{number}/{stem}.jpg" for stem in STEMS]})
        masks = [None, encode_mask(labels(1) == 1), encode_mask(labels(2) == 1)]
        annotations.append(
            {
                "id": number,
                "video_id": number,
                "category_id": 1 + number % 4,
                "segmentations": masks,
            }
        )
    categories = [{"id": number, "name": f"kind{number}"} for number in range(1, 5)]
    write(
        folder / "train.json",
        {"videos": videos, "annotations": annotations, "categories": categories},
    )


def write_all(root):
    for benchmark in (mevis, ref_ytvos, ref_davis, a2d, refcoco, ytvis):
        benchmark(root)
