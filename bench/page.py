#!/usr/bin/env python3
"""Writes the page of a scan, and times it in headless Chromium until its map, list and first copies are drawn.

Needs the Python package playwright, and chromium on PATH.
"""

import shutil
import statistics
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

import scratch
from timing import print_header, print_row, timed

ROUNDS = 3
DRAWN = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"


def main() -> None:
    args = scratch.argument_parser(__doc__).parse_args()
    print_header("The page", "Tree", "MB", "Seconds until usable")
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser, report = playwright.chromium.launch(executable_path=shutil.which("chromium")), Path(folder, "a.html")
        for tree in args.trees:
            timed([args.tool, "scan", "--report", f"html={report}"], tree)
            seconds = []
            for _ in range(ROUNDS):
                page, started = browser.new_page(), time.perf_counter()
                page.goto(report.as_uri())
                page.wait_for_selector("#detail table")
                page.evaluate(DRAWN)
                seconds.append(time.perf_counter() - started)
                page.close()
            print_row(tree.name, f"{report.stat().st_size / 1e6:.1f}", f"{statistics.median(seconds):.2f}")


if __name__ == "__main__":
    main()
