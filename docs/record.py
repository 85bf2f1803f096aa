"""Remake the README's pictures from the running app: `python -m docs.record`."""

import io
from pathlib import Path

import numpy as np
from PIL import Image
from playwright.sync_api import Page

from tests.browser.driving import chromium, hold_slider, new_page, serving, settle, wait_for_views

HERE = Path(__file__).parent


def picture(page: Page) -> Image.Image:
    return Image.open(io.BytesIO(page.screenshot())).convert("RGB")


with chromium() as browser, serving() as server:
    page = new_page(browser)
    page.goto(f"{server.url}/?example=bowl&rate=0.3")
    wait_for_views(page)
    settle(page)
    hold_slider(page, 0.6, press=True)
    frames = []
    for share in [*np.linspace(0.6, 0.05, 12), *np.linspace(0.05, 0.72, 20), *np.linspace(0.73, 0.88, 14)]:
        hold_slider(page, share)
        page.wait_for_timeout(80)
        frames.append(picture(page).crop((290, 105, 1366, 725)))
    palette = frames[-6].quantize(255, Image.Quantize.FASTOCTREE)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    first.save(HERE / "drag.gif", save_all=True, append_images=rest, duration=130, loop=0, optimize=True)

    page = new_page(browser)
    page.emulate_media(color_scheme="dark")
    page.goto(f"{server.url}/?example=wave")
    wait_for_views(page)
    settle(page)
    picture(page).save(HERE / "screenshot.png", optimize=True)
