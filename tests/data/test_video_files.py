"""Videos and masks as people have them."""

from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image

from vos_d2.data.pngs import PALETTE, mask_files, read_masks
from vos_d2.data.video import open_video, timed_frames
from vos_d2.errors import UserError


def pictures(length=6, size=(48, 64)):
    frames = np.zeros((length, *size, 3), np.uint8)
    for t, frame in enumerate(frames):
        frame[:16, 8 * t : 8 * t + 16] = 255
    return frames


def encode(path, codec, pixels, frames, **options):
    with av.open(path, "w", options=options) as container:
        stream = container.add_stream(codec, Fraction(10))
        encoder = stream.codec_context
        encoder.height, encoder.width, encoder.pix_fmt = *frames.shape[1:3], pixels
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, format="rgb24")))
        container.mux(stream.encode())
    return path


@pytest.mark.parametrize(
    ("name", "codec", "pixels", "size"),
    [
        ("é a.MP4", "h264", "yuv420p", (48, 64)),
        ("http:a.mov", "prores", "yuv422p10le", (48, 64)),
        ("a.mkv", "ffv1", "gray", (47, 63)),
        ("a.mkv", "ffv1", "yuv444p10le", (47, 63)),
        ("a.webm", "libvpx-vp9", "yuv420p", (47, 63)),
        ("a.avi", "mpeg4", "yuv420p", (48, 64)),
        ("a.gif", "gif", "rgb8", (47, 63)),
        ("a.mp4", "mpeg4", "yuv420p", (2160, 3840)),
    ],
)
def test_formats(name, codec, pixels, size, tmp_path):
    frames = pictures(size=size)
    video = open_video(encode(tmp_path / name, codec, pixels, frames))
    read, starts, _ = zip(*timed_frames(video), strict=True)
    assert len(video) == 6 and np.array_equal(np.stack(read) > 127, frames > 127)
    assert np.diff(starts) == pytest.approx([0.1] * 5)


def test_a_phone_video_is_turned_upright(tmp_path):
    data = encode(tmp_path / "a.mp4", "h264", "yuv420p", pictures()).read_bytes()
    matrix = data.index(b"tkhd") + 44
    clockwise = np.array([0, 1, 0, -1, 0, 0, 0, 0, 2**14]) * 2**16
    (tmp_path / "a.mp4").write_bytes(
        data[:matrix] + clockwise.astype(">i4").tobytes() + data[matrix + 36 :]
    )
    read = np.stack(list(open_video(tmp_path / "a.mp4")))
    assert np.array_equal(read > 127, np.rot90(pictures(), -1, (1, 2)) > 127)


@pytest.mark.parametrize("name", ["a.mp4", "streamed.mp4", "a.mkv", "a.avi"])
def test_a_truncated_video_is_refused(name, tmp_path):
    noise = np.random.default_rng(0).integers(0, 256, (30, 48, 64, 3), np.uint8)
    options = {"movflags": "faststart"} if "streamed" in name else {}
    path = encode(tmp_path / name, "mpeg4", "yuv420p", noise, **options)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(UserError, match="damaged"):
        open_video(path)


@pytest.mark.parametrize("name", ["a.mp4", "a.txt", "a.m3u8", "a.png"])
def test_other_files_are_refused(name, tmp_path):
    other = encode(tmp_path / "other.ts", "h264", "yuv420p", pictures())
    (tmp_path / name).write_text(f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{other}\n" * 9)
    with pytest.raises(UserError, match=name):
        list(open_video(tmp_path / name))


def test_a_folder_is_read_in_natural_order_without_its_strays(tmp_path):
    for name in ("10.jpg", "2.JPG", "1.jpg", "cover.jpg", "._1.jpg"):
        Image.new("L", (8, 8)).save(tmp_path / name)
    (tmp_path / "notes.txt").touch()
    assert open_video(tmp_path).names == ("1.jpg", "2.JPG", "10.jpg")
    assert len(open_video(tmp_path / "cover.jpg")) == 1


def test_masks_mean_the_same_in_every_form(tmp_path):
    mask = np.eye(8, dtype=np.uint8)
    palette = Image.fromarray(3 * mask)
    palette.putpalette(PALETTE)
    colours = [(0, 0, 200), (9, 0, 0, 255), (0, 0, 0, 255)]
    arrays = [mask, 255 * mask, mask > 0, *(mask[..., None] * np.uint8(c) for c in colours)]
    for t, image in enumerate([palette, *map(Image.fromarray, arrays)]):
        image.save(tmp_path / f"{t}.png")
    assert np.array_equal(read_masks(mask_files(tmp_path), (8, 8)), [mask] * 7)


def test_an_unknown_codec_is_named_as_the_cause(tmp_path):
    path = tmp_path / "clip.avi"
    encode(path, "mpeg4", "yuv420p", np.zeros((2, 32, 32, 3), np.uint8))
    path.write_bytes(path.read_bytes().replace(b"FMP4", b"ZQZQ"))
    with pytest.raises(UserError, match="no decoder"):
        open_video(path)
