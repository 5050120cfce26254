"""The page of `app.py`. Users' text only ever reaches text boxes, which show no markup."""

import shutil
import signal
import tempfile
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any

import cv2
import gradio as gr
import numpy as np
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware

from move_d2 import Click, DMAPredictor
from move_d2.data.marks import Marks
from tqf_d2 import TQFPredictor
from vos_d2.data.overlay import COLOURS
from vos_d2.data.results import OVERLAY, describe_result, write_results
from vos_d2.data.video import open_video
from vos_d2.errors import UserError

LOOPBACK = "127.0.0.1"
LARGEST_UPLOAD = "4gb"

Answer = tuple[str, str | None, str | None]  # a verdict, the overlay, and all results as a zip


class Workbench:
    def __init__(self, text_model: str, example_model: str, folder: Path) -> None:
        self.tqf, self.dma = TQFPredictor(text_model), DMAPredictor(example_model)
        self.folder = folder
        self.kept = lru_cache(maxsize=1)(lambda predictor, video: predictor.keep(video))

    def by_text(self, video: str | None, text: str) -> Answer:
        sentences = [line.strip() for line in text.splitlines() if line.strip()] or [""]
        return self._answer(self.tqf, video, sentences, lambda: sentences)

    def by_example(
        self, video: str | None, clip: str | None, click: Click | None, masks: list[str] | None
    ) -> Answer:
        def prompts() -> list[tuple[str, Marks]]:
            marks = self._gather(masks) if masks else click
            if not clip or not marks:
                raise UserError("Add an example clip, then click its object or add its masks.")
            return [(clip, marks)]

        return self._answer(self.dma, video, [Path(clip or "").name], prompts)

    def _answer(
        self, predictor: Any, video: str | None, names: list[str], prompts: Callable[[], Any]
    ) -> Answer:
        try:
            if not video:
                raise UserError("Add a video first.")
            results = predictor(self.kept(predictor, video), prompts())
            output = Path(tempfile.mkdtemp(dir=self.folder), "results")
            write_results(output, open_video(video), names, results)
        except UserError as error:
            return str(error), None, None
        verdict = "\n".join(map(describe_result, names, results))
        return verdict, str(output / OVERLAY), shutil.make_archive(str(output), "zip", output)

    def _gather(self, files: list[str]) -> Path:
        """Each upload arrives in a folder of its own."""
        folder = Path(tempfile.mkdtemp(dir=self.folder))
        for file in files:
            shutil.copy(file, folder)
        return folder


def show_frame(clip: str | None, frame: float | None) -> tuple[np.ndarray | None, None, str]:
    try:
        if not clip:
            return None, None, ""
        frames = open_video(clip)
        return next(frames.read([_clamped(frame, len(frames))])), None, ""
    except UserError as error:
        return None, None, str(error)


def mark(clip: str, frame: float | None, event: gr.SelectData) -> tuple[np.ndarray, Click]:
    frames, (x, y) = open_video(clip), event.index
    index = _clamped(frame, len(frames))
    picture = next(frames.read([index]))
    cv2.circle(picture, (x, y), max(2, len(picture) // 50), COLOURS[0], cv2.FILLED)
    return picture, Click(x, y, index)


def _clamped(frame: float | None, length: int) -> int:
    return min(max(0, int(frame or 0)), length - 1)


def build_page(bench: Workbench) -> gr.Blocks:
    with gr.Blocks(title="Find objects by how they move", analytics_enabled=False) as page:
        gr.Markdown("# Find objects by how they move")
        with gr.Row():
            with gr.Column():
                video = gr.File(label="Video", elem_id="video", height=140)
                with gr.Tab("By sentence"):
                    text = gr.Textbox(label="Sentences, one a line", lines=3)
                    by_text = gr.Button("Segment by sentence", variant="primary")
                with gr.Tab("By example"):
                    clip = gr.File(label="Example clip", elem_id="clip", height=140)
                    frame, click = gr.Number(0, label="Frame", minimum=0, precision=0), gr.State()
                    picture = gr.Image(
                        label="Click the object that moves",
                        interactive=False,
                        elem_id="picture",
                        buttons=[],
                    )
                    with gr.Accordion("Or give a PNG mask for each frame", open=False):
                        masks = gr.File(label="Masks", file_count="multiple", elem_id="masks")
                    by_example = gr.Button("Segment by example", variant="primary")
            with gr.Column():
                verdict = gr.Textbox(label="Result", interactive=False, lines=2)
                overlay = gr.Video(show_label=False, interactive=False, autoplay=True, loop=True)
                answer = [verdict, overlay, gr.File(label="Masks, overlay and scores")]

        in_turn = {"concurrency_id": "models", "concurrency_limit": 1}
        by_text.click(bench.by_text, [video, text], answer, **in_turn)
        by_example.click(bench.by_example, [video, clip, click, masks], answer, **in_turn)
        gr.on([clip.change, frame.change], show_frame, [clip, frame], [picture, click, verdict])
        picture.select(mark, [clip, frame], [picture, click])
    return page


def serve(text_model: str, example_model: str, port: int | None, folder: str) -> None:
    page = build_page(Workbench(text_model, example_model, Path(folder)))
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the folder is removed
    # Another site could otherwise reach the page, by giving its own name our address.
    own_names = Middleware(TrustedHostMiddleware, allowed_hosts=[LOOPBACK, "localhost"])
    try:
        page.launch(
            server_name=LOOPBACK,
            server_port=port,
            share=False,
            prevent_thread_lock=True,
            max_file_size=LARGEST_UPLOAD,
            theme=gr.themes.Default(font=["system-ui"], font_mono=["monospace"]),
            footer_links=[],
            app_kwargs={"middleware": [own_names]},
        )
    except OSError as error:
        raise UserError(f"Cannot listen on port {port}. Choose another --port.") from error
    page.block_thread()
