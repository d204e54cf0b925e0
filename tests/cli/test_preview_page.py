"""--preview: its page, in Chromium."""

import os
import re
import time

import numpy as np

from command import finish
from images import write_image
from previews import LIVE, PATIENCE


def wait_for_text(page, selector, pattern):
    page.locator(selector).filter(has_text=re.compile(pattern)).first.wait_for()


def pixels(canvas):
    width, height, samples = canvas.evaluate(
        "c => [c.width, c.height, c.getContext('2d').getImageData(0, 0, c.width, c.height).data.join()]"
    )
    return np.array(samples.split(","), int).reshape(height, width, 4)[..., :3]


def hold_folder(preview, frames):
    """A run over these frames, as cameras' names and images, that lasts until its output is read."""
    for name, frame in frames.items():
        for key in range(2):
            write_image(f"in/{name}/{key}.tif", frame)
    return preview("in", "-o", "-")


def test_the_page_shows_a_live_rig_to_its_end(preview, page):
    run = preview(*LIVE)
    page.goto(run.url)
    wait_for_text(page, "#summary", "^4 cameras · 4 live$")
    assert page.locator(".tile .name").all_text_contents() == ["cam0", "cam1", "cam2", "cam3"]
    figures = {"rate": r"^[23]\d\.\d fps$", "drops": r"^\d+$", "skew": r"\d ms$", "layout": "^160x120 mono$"}
    for figure, pattern in figures.items():
        wait_for_text(page, f".tile:last-child .{figure}", pattern)
    picture = pixels(page.locator(".tile:last-child .picture"))
    assert picture.shape == (120, 160, 3)
    assert picture.std() > 10
    assert pixels(page.locator(".tile:last-child .histogram")).any()

    sets = run.interrupt().report["sets"]
    wait_for_text(page, "#summary", "^The run has ended. These are its last pictures")
    assert page.locator(".state").all_text_contents() == ["ended"] * 4
    assert int(page.locator(".tile:last-child .frames").text_content()) >= sets


def test_a_page_outlives_its_run_and_catches_the_last_frame_of_a_short_one(preview, page, monkeypatch):
    monkeypatch.setenv("RIGPIPE_PREVIEW_SECRET", "the-same-for-both-runs")
    run = preview(*LIVE)
    page.goto(run.url)
    wait_for_text(page, "#summary", "4 live")
    run.process.kill()
    wait_for_text(page, "#summary", "cannot be reached")

    for key in range(1, 11):
        write_image(f"in/{key}.png", np.full((8, 8), 20 * key, np.uint8))
    finish(preview("short=in", address=run.port).process)
    wait_for_text(page, "#summary", "last pictures")
    assert page.locator(".tile .name").all_text_contents() == ["short"]
    assert (pixels(page.locator(".picture")) == 200).all()

    monkeypatch.delenv("RIGPIPE_PREVIEW_SECRET")
    stranger = preview(*LIVE, address=run.port)
    wait_for_text(page, "#summary", "another has begun")
    assert page.locator(".tile .name").all_text_contents() == ["short"]
    stranger.interrupt()


def test_names_stay_text(preview, page):
    names = ["<img src=x onerror=document.title=1>", "a\"b'c\\ &amp;", "café 左", os.fsdecode(b"z\xff<b>")]
    run = hold_folder(preview, dict.fromkeys(names, np.zeros((256, 256), np.uint16)))
    page.goto(run.url)
    page.locator(".view").first.click()
    assert sorted(page.locator(".tile .name").all_text_contents()) == sorted([*names[:3], "z\\xff<b>"])
    assert page.locator("#viewer-name").text_content() == names[0]
    assert page.locator(".name *, main img").count() == 0
    finish(run.process)


def test_one_saturated_pixel_is_counted_and_shown(preview, page):
    frame = np.zeros((600, 2000), np.uint16)
    frame[301, 1503] = 65535
    run = hold_folder(preview, {"a": frame})
    page.goto(run.url)
    wait_for_text(page, ".tile .overlay", "^1 sat")
    canvas = page.locator(".picture")
    assert np.ptp(pixels(canvas)[150, 751]) < 30
    page.locator("#all-overlays").press("Enter")
    deadline = time.monotonic() + PATIENCE
    while np.abs(pixels(canvas)[150, 751] - (255, 0, 160)).max() > 60:
        assert time.monotonic() < deadline
    finish(run.process)


def test_the_view_at_full_size_pans_by_keys_and_mouse(preview, page):
    run = preview("synthetic:1", "--fps", 4, "--size", "2400x1600", "--frames", 10000)
    page.goto(run.url)
    page.locator(".view:enabled").wait_for()
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    wait_for_text(page, "#viewer-note", r"from 700, \d+ · 1:1$")
    for _ in range(3):
        page.keyboard.press("ArrowRight")
    wait_for_text(page, "#viewer-note", r"from 820, \d+ · 1:1$")
    page.mouse.move(100, 300)
    page.mouse.down()
    page.mouse.move(600, 300)
    page.mouse.up()
    wait_for_text(page, "#viewer-note", r"from 320, \d+ · 1:1$")
    sharp = page.locator("#sharp")
    assert sharp.bounding_box()["x"] == 0
    assert sharp.bounding_box()["width"] == int(sharp.get_attribute("width"))
    page.keyboard.press("Escape")
    page.locator(".view:focus").wait_for()
    run.interrupt()


def test_a_merged_picture_comes_before_its_cameras(preview, page):
    run = preview(*LIVE, "-p", "combine mean")
    page.goto(run.url)
    wait_for_text(page, ".tile:has(.view:enabled) .name", "^combined$")
    wait_for_text(page, "#summary", "^4 cameras · 4 live$")
    tops = [tile.bounding_box()["y"] for tile in page.locator(".tile").all()]
    assert tops[4] < min(tops[:4])
    run.interrupt()


def test_of_many_cameras_only_those_in_sight_are_fetched(preview, page):
    run = preview("synthetic:100", "--fps", 5, "--size", "64x48")
    page.goto(run.url)
    page.locator(".tile:nth-child(8) .view:enabled").wait_for()
    assert page.locator(".tile").count() == 100
    assert page.locator(".view:enabled").count() < 30
    assert page.evaluate("document.documentElement.scrollWidth") <= 1000
    page.locator(".tile").last.scroll_into_view_if_needed()
    page.locator(".tile:last-child .view:enabled").wait_for()
    run.interrupt()
