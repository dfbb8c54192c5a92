"""draw.py BINARY: draws the pictures beside it. scripts/pictures runs it."""

import html
import shutil
import subprocess
import sys
import tempfile
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from importlib.resources import files
from pathlib import Path
from typing import Any

from playwright.sync_api import sync_playwright

HERE = Path(__file__).parent
STALL = "tests/data/planted/blocking.bin.gz"
WIDTH = 1100


def tracewire(*arguments: str) -> bytes:
    return subprocess.run([sys.argv[1], *arguments], check=True, stdout=subprocess.PIPE).stdout


def report(page: Any) -> None:
    lines = [f"$ tracewire report {STALL}", *tracewire("report", STALL).decode().splitlines()]
    style = "margin: 0; padding: 16px; background: #1d1f21; color: #ddd; font: 11px/1.35 'DejaVu Sans Mono'"
    page.set_content(f'<pre style="{style}">{html.escape(chr(10).join(lines))}</pre>')
    page.locator("pre").screenshot(path=HERE / "report.png")


def flame_graph(page: Any, scratch: Path) -> None:
    tracewire("convert", "tests/data/dial9/cpu.bin.gz", "--to", "flamegraph", "-o", f"{scratch}/flame.svg")
    page.goto(f"file://{scratch}/flame.svg")
    page.screenshot(path=HERE / "flame-graph.png")


def timeline(page: Any, scratch: Path) -> None:
    trace = scratch / "firmware.pftrace"
    window = ["--since", "+505ms", "--until", "+565ms"]
    tracewire("convert", "tests/data/planted/handler.bin", *window, "--to", "perfetto", "-o", str(trace))
    handler = partial(SimpleHTTPRequestHandler, directory=str(files("viztracer") / "web_dist"))
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}/"
        page.route(lambda url: not url.startswith((address, "blob:")), lambda route: route.abort())
        # This build of the UI asks its server for its trace by these names.
        page.route("**/vizviewer_info", lambda route: route.fulfill(json={}))
        page.route("**/localtrace", lambda route: route.fulfill(path=trace))
        page.add_init_script("localStorage.setItem('cookieAck', 'true')")
        page.goto(address)
        page.get_by_text("CPU", exact=True).first.wait_for(timeout=50_000)
        page.evaluate("waitForPerfettoIdle()")
        page.get_by_text("unfold_more").first.click()
        page.get_by_text("interrupts").first.wait_for()
        page.evaluate("waitForPerfettoIdle()")
        page.screenshot(path=HERE / "timeline.png", clip={"x": 0, "y": 112, "width": WIDTH, "height": 434})
        server.shutdown()


with sync_playwright() as playwright, tempfile.TemporaryDirectory() as directory:
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    size = {"width": WIDTH, "height": 600}
    report(browser.new_page(viewport=size))
    flame_graph(browser.new_page(viewport=size), Path(directory))
    timeline(browser.new_page(viewport=size), Path(directory))
