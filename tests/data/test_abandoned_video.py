import subprocess
import sys

# With FFmpeg's log routed through Python, as torchvision does, decoder threads need the GIL.
SCRIPT = """
import gc, pathlib, sys, av
from vos_d2.data.video import open_video
av.logging.set_level(av.logging.ERROR)
video = open_video(pathlib.Path(sys.argv[1]))
for n in range(60):
    next(video.read([n % 5]))
    gc.collect(1)
"""


def test_a_video_that_is_left_half_read_does_not_deadlock(sample_data):
    clip = sample_data / "davis_clips/parkour.mp4"
    subprocess.run([sys.executable, "-c", SCRIPT, clip], check=True, timeout=120)
