#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""The HTML report of made-up captures, as headless Chromium shows it."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import traceback
from pathlib import Path

from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin
from selenium.webdriver.common.by import By

LANE_HEIGHT = 19
PATIENCE_S = 600

# It lasts 100 ms from 1000, so a time in the page is a percentage of the width.
EXAMPLE = b"""
start 1000 10
counter 1000 7 test.sent 0 units=kB times=1/1000
counter 1000 8 test.queue 4 gauge step units=jobs
counter 1000 9 test.idle 0
sample 1000 7=0 8=4 9=0
name 1000 10 1 Cpu inference
name 1000 10 2 Npu conv
name 1000 10 3 mW power
events 1040 10 11 T:5 B:1010:1 B:1020:2 J:77 M:1.5:3 E:1030 E:1040
sample 1050 7=1000 8=10 9=0
job 1045 end 1 sim matmul id=77 queued=1025 begun=1035 pid=10 comm=app
job 1055 end 2 sim other id=78 begun=1040
sample 1060 7=1500 8=10 9=0
loss 1080 0 2 3
sample 1080 7=1500 8=10 9=0
events 1090 10 11 B:1090:1
sample 1100 7=1500 8=2 9=0
stop 1100
"""


def start_browser():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in ("headless", "disable-gpu", "disable-quic", "no-first-run", "disable-sync",
                 "disable-background-networking", "disable-component-update",
                 "window-size=1300,1000"):
        options.add_argument("--" + flag)
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    options.timeouts = {"script": PATIENCE_S * 1000, "pageLoad": PATIENCE_S * 1000}
    return webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)


def make_capture(lines):
    return subprocess.run(["make_capture"], input=lines, capture_output=True, check=True).stdout


def same(found, wanted):
    assert found == wanted, f"wanted {wanted!r}, but got {found!r}"


def has(text, *parts):
    for part in parts:
        assert part in text, f"{part!r} is not in {text!r}"


class Page:
    def __init__(self, browser, path):
        self.browser = browser
        self.path = path

    def open(self, lines, status=0, spoil=lambda capture: capture):
        report = subprocess.run(["ktally", "report", "--html", "-"],
                                input=spoil(make_capture(lines)),
                                capture_output=True, check=False)
        same(report.returncode, status)
        self.path.write_bytes(report.stdout)
        self.browser.get(self.path.as_uri())
        self.settle()

    def settle(self):
        """A row is found to be on screen in one frame, and drawn in the next."""
        for _ in range(3):
            self.browser.execute_async_script("requestAnimationFrame(arguments[0])")

    def find(self, selector):
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        return self.browser.execute_script(
            "return [...document.querySelectorAll(arguments[0])].map(found => found.innerText)",
            selector)

    def rows(self, table):
        return [row.split("\t") for row in self.texts(f"#{table} tbody tr")]

    def canvas(self, label):
        return self.browser.find_element(
            By.XPATH, f"//div[@class='row'][div[contains(., '{label}')]]/canvas")

    def place(self, label, percent, lane):
        canvas = self.canvas(label)
        return canvas, int(canvas.size["width"] * percent / 100), 6 + lane * LANE_HEIGHT

    def point_at(self, label, percent, lane=0):
        canvas, x, y = self.place(label, percent, lane)
        return ActionChains(self.browser, duration=0).move_to_element_with_offset(
            canvas, x - canvas.size["width"] // 2, y - canvas.size["height"] // 2)

    def double_click(self, label, percent, lane=0):
        """The driver's own is two single clicks if the host stalls between them."""
        x, y = self.browser.execute_script(
            "const [canvas, x, y] = arguments, box = canvas.getBoundingClientRect();"
            "return [box.x + x, box.y + y]", *self.place(label, percent, lane))
        for count in 1, 2:
            for kind in "mousePressed", "mouseReleased":
                self.browser.execute_cdp_cmd("Input.dispatchMouseEvent", {
                    "type": kind, "x": x, "y": y, "button": "left", "clickCount": count})

    def tip(self, label, percent, lane=0):
        self.point_at(label, percent, lane).perform()
        return " ".join(self.find("#tip").text.split())

    def colour(self, label, percent, lane=0):
        self.settle()
        return self.browser.execute_script(
            "const [canvas, x, y] = arguments;"
            "return [...canvas.getContext('2d').getImageData(x, y, 1, 1).data]",
            *self.place(label, percent, lane))

    def legend_colour(self, backend):
        swatch = self.browser.find_element(By.XPATH, f"//*[@id='legend']/li[.='{backend}']/span")
        channels = re.findall(r"\d+", swatch.value_of_css_property("background-color"))
        return [int(channel) for channel in channels[:3]] + [255]

    def in_view(self):
        self.settle()
        return self.texts("#ruler .label span")[0]

    def in_view_after(self, earlier):
        """The wheel and the address reach the page in their own time."""
        for _ in range(200):
            if self.in_view() != earlier:
                break
        return self.in_view()

    def prefer(self, scheme):
        self.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {
            "features": [{"name": "prefers-color-scheme", "value": scheme}]})
        self.settle()


def test_tables_have_the_statistics(page):
    page.open(EXAMPLE)
    same(page.texts("#facts dd"), ["100 ms", "3", "2", "3"])
    same([row[:6] for row in page.rows("spans")],
         [["inference", "Cpu", "2", "1", "30 ms", "20 ms"],
          ["conv", "Npu", "1", "0", "10 ms", "10 ms"]])
    assert ["matmul", "sim", "1"] + ["10 ms"] * 5 + ["40.0%"] in page.rows("jobs")
    same(page.rows("counters")[1][:6], ["test.sent", "1.5", "15", "0", "50", "kB"])

    page.find("#spans th button").click()
    same(page.rows("spans")[0][0], "conv")
    page.find("#counters input[type=search]").send_keys("SENT")
    same([row[0] for row in page.rows("counters")], ["test.sent"])
    same(page.in_view(), "100 ms in view")


def test_it_loads_nothing(page):
    page.open(EXAMPLE)
    same(page.browser.execute_script("return performance.getEntriesByType('resource')"), [])
    assert not re.search(rb"https?:|\b(src|href)=|url\(|@import", page.path.read_bytes())


def test_slices_are_coloured_by_backend_in_light_and_dark(page):
    page.open(EXAMPLE)
    seen = []
    for scheme in "dark", "light":
        page.prefer(scheme)
        colours = [page.colour("app", 15), page.colour("app", 28, 1), page.colour("core 0", 44)]
        same(colours, [page.legend_colour(backend) for backend in ("Cpu", "Npu", "sim")])
        same(page.colour("app", 45), [0, 0, 0, 0])
        seen += map(tuple, colours)
    same(len(set(seen)), 6)


def test_pointing_explains_spans_jobs_and_plots(page):
    page.open(EXAMPLE)
    has(page.tip("app", 25, 1), "conv Start 20.0", "Backend Npu Duration 10 ms",
        "Tag 5", "power 1.5 mW", "Job 77")
    has(page.tip("app", 95), "inference", "Cut short")
    assert "Duration" not in page.tip("app", 95)
    has(page.tip("core 0", 42), "matmul", "Duration 10 ms Queued for 10 ms Owner pid 10")
    has(page.tip("core 0", 42, 1), "other", "Duration 15 ms")
    has(page.tip("test.sent", 55), "Rate 50 kB / s")
    has(page.tip("test.queue", 55), "Level 10 jobs")


def test_a_gauges_tip_agrees_with_its_line(page):
    page.open(b"""
        start 0 10
        counter 0 1 test.level 4 gauge step
        counter 0 2 test.never 0 gauge absent
        sample 0 1=4 2=0!
        sample 40 1=10
        sample 50 1=10
        sample 60 1=0!
        sample 90 1=2
        sample 100 1=2
        stop 100
    """)
    has(page.tip("test.level", 35), "Level 4 ")
    has(page.tip("test.level", 45), "Level 10 ")
    has(page.tip("test.level", 85), "Level unknown")
    same([row[:5] for row in page.rows("gauges")],
         [["test.level", "2", "5.429", "2", "10"], ["test.never"] + ["–"] * 4])


def test_async_spans_have_lanes_of_their_own(page):
    page.open(b"""
        start 1000 10
        name 1000 10 1 Cpu outer
        name 1000 10 2 Net slow
        name 1000 10 3 Net quick
        name 1000 10 4 Net early
        events 1090 10 11 T:0:1 B:1005:1 A:1010:2 A:1020:3 Z:1030:11/3 E:1040 Z:1090:11/2
        events 1095 10 11 S:990:4 O:25000000
        stop 1100
    """)
    same(page.texts("#tracks .label small"), ["", "async"])
    has(page.tip("app", 25), "outer", "Duration 35 ms", "Tag 0")
    has(page.tip("async", 5), "early", "Start -10.0", "Duration 25 ms")
    has(page.tip("async", 25), "quick", "Duration 10 ms")
    has(page.tip("async", 25, 1), "slow", "Duration 80 ms")


def test_async_spans_are_drawn_in_any_order_and_number(page):
    backwards = b"".join(b" S:%d:1 O:1000000" % ms for ms in range(1199, 999, -2))
    page.open(b"start 1000 10\nname 0 10 1 Net request\nevents 1200 10 11" + backwards +
              b" S:900:1 O:1000000\nevents 1200 10 12" + b" S:1000:1 O:9000000" * 100 +
              b"\nstop 1200\n")
    same(page.browser.execute_script("return tracks.map(track => track.lanes.length)"),
         [1, 48, 48, 4])
    same(page.texts("#notes li"), [])
    same(page.in_view(), "300 ms in view")


def test_a_flow_joins_a_span_and_its_job(page):
    page.open(EXAMPLE)
    page.point_at("app", 25, 1).click().perform()
    page.settle()
    flow = page.find("#flows path.chosen").rect
    tracks = page.canvas("app").rect
    for x, percent in (flow["x"], 25), (flow["x"] + flow["width"], 35):
        assert abs(x - tracks["x"] - tracks["width"] * percent / 100) < 5, (flow, tracks)


def test_zooming_and_panning(page):
    page.open(EXAMPLE)
    page.find("#zoom-in").click()
    same(page.in_view(), "50 ms in view")
    page.point_at("app", 40).click_and_hold().move_by_offset(600, 0).release().perform()
    has(page.tip("app", 50, 1), "conv")
    page.double_click("app", 50, 1)
    same(page.in_view(), "12 ms in view")
    same(page.colour("app", 15, 1), page.legend_colour("Npu"))

    page.find("body").send_keys("0")
    same(page.in_view(), "100 ms in view")
    page.point_at("in view", 50).click_and_hold().move_by_offset(200, 0).release().perform()
    dragged = float(page.in_view().split()[0])
    assert abs(dragged - 100 * 200 / page.canvas("app").size["width"]) < 0.2, dragged

    page.find("#zoom-all").click()
    same(page.in_view(), "100 ms in view")
    wheel = ActionChains(page.browser).key_down(Keys.CONTROL)
    wheel.scroll_from_origin(ScrollOrigin.from_element(page.canvas("app")), 0, -100)
    wheel.key_up(Keys.CONTROL).perform()
    zoomed = page.in_view_after("100 ms in view")
    assert float(zoomed.split()[0]) < 100

    page.browser.get(page.path.as_uri() + "#20000000,21000000")
    same(page.in_view_after(zoomed), "1 ms in view")


def test_plots_can_be_chosen(page):
    page.open(EXAMPLE)
    same(page.texts("#plots .label small"), ["0 to 10 jobs", "0 to 50 kB / s"])
    page.find("[aria-label='Plot test.idle']").click()
    page.find("[aria-label='Plot test.sent']").click()
    same(page.texts("#plots .label span"), ["test.queue", "test.idle"])


def test_loss_is_marked_where_it_happened(page):
    page.open(EXAMPLE)
    has(" ".join(page.texts("#notes .loss")), "2 samples lost", "3 spans lost")
    red, green, _, alpha = page.colour("app", 65)
    assert alpha and red > 2 * green
    same(page.colour("app", 55), [0, 0, 0, 0])
    same(page.colour("app", 85), [0, 0, 0, 0])
    has(page.tip("in view", 65), "Loss between 60.0 ms and 80.0 ms", "3 spans lost")


def test_a_suspend_and_what_was_overwritten_are_marked(page):
    page.open(b"""
        start 0 10 flight user=1000
        name 0 10 1 Cpu work
        sample 40
        events 50 10 11 B:45:1 E:50
        sample 60
        loss 70 0 0 suspends=1 suspended_ns=3000000000
        sample 90
        loss 100 0 0 suspends=1 suspended_ns=3000000000 overwritten=4 spans_overwritten=9
        stop 100
    """)
    has(page.find("#subtitle").text, "of what user 1000 can see")
    has(page.find("#notes").text, "9 older spans overwritten", "suspended 1 time, for 3 s")
    has(page.tip("app", 20), "Overwritten between 0", "and 40.0 ms")
    has(page.tip("app", 65), "Suspend between 60.0 ms and 70.0 ms", "for 3 s")
    assert page.colour("app", 25)[3] and page.colour("app", 65)[3]
    same(page.colour("app", 95), [0, 0, 0, 0])


def test_a_truncated_capture_shows_where_spans_stop(page):
    page.open(b"start 0 10\nname 0 10 1 Cpu work\nevents 30 10 11 B:10:1 E:30\nsample 100\n")
    has(page.find("#notes").text, "cut short", "The spans stop at 30 ms")
    has(page.tip("app", 65), "Not recorded between 30.0 ms and 100.0 ms")
    assert page.colour("app", 65)[3]


def test_cut_damaged_and_empty_captures(page):
    page.open(EXAMPLE, spoil=lambda capture: capture[:-30])
    has(page.find("#notes").text, "cut short")
    page.open(EXAMPLE, 1, lambda capture: capture[:-24] + b"\3" * 24)
    has(page.find("#notes").text, "damaged")
    same(len(page.rows("spans")), 2)
    page.open(b"")
    same(page.texts("#facts dd"), ["0 ns", "0", "0", "0"])


def test_names_stay_text(page):
    name = b"</script><!--<script>\"'\\\x1b\xff{{x}}"
    shown = "</script><!--<script>\"'\\\\x1b\ufffd{{x}}"
    page.open(b"""
        start 0 10
        counter 0 7 test.a 1 gauge units=<b>\xff
        sample 0 7=1
        name 0 10 1 NAME NAME
        name 0 10 2 __proto__ <img+src=x+onerror=alert(1)>
        events 9 10 11 comm=<b>app\x1b\xff B:0:1 M:1:1 E:50 B:50:2 E:60
        job 100 end 1 NAME NAME begun=1 comm=<b>
        stop 100
    """.replace(b"NAME", name))
    same([row[:2] for row in page.rows("spans")],
         [[shown, shown], ["<img src=x onerror=alert(1)>", "__proto__"]])
    same(page.rows("jobs")[0][0], shown)
    has(page.tip("app", 25), f"{shown} 1 {shown}")
    has(page.find("#tracks").text, "<b>app\\x1b\ufffd", shown)
    same(page.texts("b, img"), [])
    same(len(page.texts("script")), 3)


def test_a_million_spans_are_merged_in_plain_view(page):
    def spans(millisecond):
        return b"".join(b" B:%d.%03d:1 E:%d.%03d5" % (millisecond, i, millisecond, i)
                        for i in range(1000))

    page.open(b"start 0 10\nname 0 10 1 Cpu tiny\nname 0 10 2 Npu slow\n" +
              b"".join(b"events 1 10 11%s\n" % spans(ms) for ms in range(1000)) +
              b"events 1 10 11 B:1000:2 E:1250\nstop 1250\n")
    assert page.path.stat().st_size < 10e6
    same(page.rows("spans")[0][:4], ["tiny", "Cpu", "1,000,000", "500 ms"])
    has(page.find("#notes").text, "1,000,000 spans and jobs are merged")
    has(page.tip("app", 40), "× tiny", "Merged", "The longest 500 ns")
    has(page.tip("app", 90), "slow", "Duration 250 ms")


def test_a_merged_plot_keeps_its_peak(page):
    levels = (b"sample %d 7=%d\n" % (ms, 9000 if ms == 77777 else ms % 2) for ms in range(300000))
    page.open(b"start 0 1\ncounter 0 7 test.level 0 gauge\n" + b"".join(levels) + b"stop 300000\n")
    has(page.find("#notes").text, "The plots merge samples")
    same(page.texts("#plots .label small"), ["0 to 9,000"])


def test_what_is_not_drawn_is_counted(page):
    """A thread has 48 lanes for nested spans, 48 for the others, and 4,096 that all share."""
    page.open(b"start 0 10\nname 0 10 1 Cpu deep\n" + b"events 1 10 11 B:1:1\n" * 4194 +
              b"events 2 10 11 E:2\n" * 4194 + b"stop 2\n")
    has(page.find("#notes").text, "2 spans and jobs are not drawn")
    same(page.rows("spans")[0][2], "4,194")


def test_a_full_disk_and_wrong_options(_page):
    with open("/dev/full", "wb") as full:
        for options, status, reason in ([], 1, b"No space left"), (["--json"], 2, b"no other"):
            report = subprocess.run(["ktally", "report", "--html", *options, "-"],
                                    input=make_capture(EXAMPLE), stdout=full,
                                    stderr=subprocess.PIPE,
                                    check=False)
            same(report.returncode, status)
            has(report.stderr, reason)


def passes(test, browser, folder):
    try:
        test(Page(browser, Path(folder, test.__name__ + ".html")))
        same(browser.get_log("browser"), [])
    except Exception:
        print("\n".join("# " + line for line in traceback.format_exc().splitlines()))
        print("#", browser.get_log("browser"))
        return False
    return True


def main():
    tests = [value for name, value in globals().items() if name.startswith("test_")]
    failures = 0

    print(f"TAP version 13\n1..{len(tests)}")
    with start_browser() as browser, tempfile.TemporaryDirectory() as folder:
        for number, test in enumerate(tests, 1):
            passed = passes(test, browser, folder)
            failures += not passed
            print("ok" if passed else "not ok", number, test.__name__[len("test_"):], flush=True)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
