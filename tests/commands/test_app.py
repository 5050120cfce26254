"""The page, served for real. The last test needs Playwright and Chromium."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import pytest
from vos_tools import app

from move_d2.data.move import load_move
from vos_d2.data.results import write_mask_folder
from vos_d2.data.writing import write_video

MARKUP = "<img src=x onerror=document.title=1> a star"
PATIENCE = 300  # seconds; the client would wait for a lost answer for ever


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    temporary, models = tmp_path_factory.mktemp("app"), "tqf_shapes --example-model dma_shapes"
    command = [sys.executable, "-u", app.__file__, "--text-model", *models.split()]
    environment = os.environ | {"TMPDIR": str(temporary)}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as server:
        try:
            yield next(url[0] for line in server.stdout if (url := re.search(r"http://\S+", line)))
        finally:
            server.terminate()
            server.communicate()
    assert not list(temporary.glob("vos-app-*"))


@pytest.fixture(scope="module")
def clip(motions_folder, tmp_path_factory):
    video, folder = load_move(motions_folder).videos[0], tmp_path_factory.mktemp("clip")
    write_video(folder / "clip.mp4", video.frames, 10)
    write_mask_folder(folder / "masks", video.annotation.read((96, 128))[0])
    return folder / "clip.mp4", sorted((folder / "masks").iterdir())


def test_it_answers_only_to_its_own_name(address):
    assert address.startswith("http://127.0.0.1:")
    assert b'"analytics_enabled":false' in urlopen(f"{address}/config").read()
    with pytest.raises(HTTPError, match="400"):
        urlopen(Request(address, headers={"Host": "other.example"}))


def test_both_kinds_of_prompt(address, clip):
    from gradio_client import Client, handle_file

    client, video = Client(address, analytics_enabled=False), handle_file(clip[0])

    def ask(name, *inputs):
        return client.submit(*inputs, api_name=name).result(PATIENCE)

    verdict, _, archive = ask("/by_text", video, "a shape\n\nthe star")
    assert len(verdict.splitlines()) == 2 and Path(archive).suffix == ".zip"
    masks = list(map(handle_file, clip[1]))
    assert "found on" in ask("/by_example", video, video, masks)[0]
    assert "not a video" in ask("/by_text", handle_file(__file__), "a")[0]


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on the PATH")
def test_in_a_browser(address, clip, tmp_path):
    playwright = pytest.importorskip("playwright.sync_api")
    with playwright.sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        outside = []
        page.route(
            re.compile(r"^https?://(?!127\.0\.0\.1)"),
            lambda route: (outside.append(route.request.url), route.abort()),
        )
        page.goto(address)
        result = playwright.expect(page.get_by_role("textbox", name="Result"))
        page.locator("#video input[type=file]").set_input_files(clip[0])
        page.locator("#video").get_by_text("KB").wait_for()
        page.get_by_label("Sentences, one a line").fill(f"the shape moving\n{MARKUP}")
        page.get_by_role("button", name="Segment by sentence").click()
        result.to_have_value(re.compile(re.escape(MARKUP)), timeout=120_000)
        page.wait_for_function("document.querySelector('video')?.videoWidth == 128")
        page.screenshot(path=tmp_path / "sentence.png", full_page=True)

        page.get_by_role("tab", name="By example").click()
        page.locator("#clip input[type=file]").set_input_files(clip[0])
        picture = page.locator("#picture img")
        before = picture.get_attribute("src")
        picture.click()
        playwright.expect(picture).not_to_have_attribute("src", before)
        page.screenshot(path=tmp_path / "example.png", full_page=True)
        assert page.title() != "1" and outside == []
