#!/usr/bin/env python3
"""Regenerates the manual's pictures and animation by playing the demo in the real binary.

    pip install pyte pillow        # and the DejaVu fonts
    cargo build --release && demo/pictures.py [BINARY [FOLDER]]
"""
import fcntl
import os
import pty
import select
import struct
import subprocess
import sys
import tempfile
import termios
import time
from pathlib import Path

import pyte
from PIL import Image, ImageDraw, ImageFont

ROOT = Path(__file__).resolve().parent.parent
WIDTH, HEIGHT, MARGIN = 9, 19, 12
NAMES = ["cd0000", "00cd00", "cdcd00", "0000ee", "cd00cd", "00cdcd"]  # pyte's red, green, yellow, blue, magenta and cyan
DARK = {"fg": "#d4d8e2", "bg": "#171a22", **dict(zip(NAMES, ["#f0717b", "#8fcf7a", "#e9c46a", "#6ca8f7", "#cf94f0", "#5cc8d7"]))}
LIGHT = {"fg": "#24292f", "bg": "#ffffff", **dict(zip(NAMES, ["#cf222e", "#1a7f37", "#9a6700", "#0969da", "#8250df", "#1b7c83"]))}
FONTS = [ImageFont.truetype(f"DejaVuSansMono{weight}.ttf", 15) for weight in ("", "-Bold")]
# Drawn as lines, since a font's own do not meet across rows: left, right, up, down.
ARMS = {"─": "lr", "│": "ud", "╭": "rd", "╮": "ld", "╰": "ru", "╯": "lu"}
JOINTS = {"┌": "rd", "┐": "ld", "└": "ru", "┘": "lu", "├": "udr", "┤": "udl", "┬": "lrd", "┴": "lru", "┼": "lrud"}
SHADES = {"█": 1, "▒": 0.55, "░": 0.22}
ESCAPE = "\x1b[27u"


class Screen(pyte.Screen):
    """pyte has no faint text, so that is kept as italics, which wavedeck hardly uses."""

    def select_graphic_rendition(self, *codes, **options):
        if codes[:1] not in ((38,), (48,)):
            codes = tuple(new for code in codes for new in {2: [3], 22: [22, 23]}.get(code, [code]))
        super().select_graphic_rendition(*codes)


class Terminal:
    def __init__(self, command, home, size, **variables):
        self.screen, (self.keys, side) = Screen(*size), pty.openpty()
        self.stream = pyte.ByteStream(self.screen)
        fcntl.ioctl(side, termios.TIOCSWINSZ, struct.pack("4H", size[1], size[0], 0, 0))
        self.process = subprocess.Popen(
            ["/usr/bin/setsid", "--ctty", *command], stdin=side, stdout=side, stderr=side, cwd=home,
            env={"HOME": str(home), "TERM": "xterm-256color", **variables})

    def watch(self, seconds):
        until = time.time() + seconds
        while select.select([self.keys], [], [], max(0.02, until - time.time()))[0]:
            self.stream.feed(os.read(self.keys, 1 << 16))
            if time.time() > until + 0.2:
                break

    def wait_for(self, text):
        until = time.time() + 90
        while not any(text in line for line in self.screen.display):
            if time.time() > until:
                sys.exit(f"never on screen: {text}\n" + "\n".join(self.screen.display))
            self.watch(0.1)

    def press(self, keys, seconds=0.6):
        os.write(self.keys, keys.encode())
        self.watch(seconds)

    def resize(self, rows):
        self.screen.resize(rows, self.screen.columns)
        fcntl.ioctl(self.keys, termios.TIOCSWINSZ, struct.pack("4H", rows, self.screen.columns, 0, 0))
        self.watch(0.8)

    def close(self):
        self.process.terminate()
        self.process.wait()

    def picture(self, palette=DARK):
        size = (self.screen.columns * WIDTH + 2 * MARGIN, self.screen.lines * HEIGHT + 2 * MARGIN)
        image = Image.new("RGB", size, palette["bg"])
        cells = [(x, y, self.screen.buffer[y][x]) for y in range(self.screen.lines) for x in range(self.screen.columns)]
        for x, y, cell in cells:
            draw_cell(ImageDraw.Draw(image), MARGIN + x * WIDTH, MARGIN + y * HEIGHT, cell, palette)
        return image


def blend(colour, under, share):
    return tuple(round(a * share + b * (1 - share)) for a, b in zip(colour, under))


def draw_cell(pen, x, y, cell, palette):
    def rgb(name, default):
        return tuple(bytes.fromhex(palette.get(default if name == "default" else name, name).lstrip("#")))

    ink, paper = rgb(cell.fg, "fg"), rgb(cell.bg, "bg")
    ink = blend(ink, paper, 0.55) if cell.italics else ink
    right, bottom, across, down = x + WIDTH - 1, y + HEIGHT - 1, x + WIDTH // 2, y + HEIGHT // 2
    ends = {"l": (x, down), "r": (right, down), "u": (across, y), "d": (across, bottom)}
    if cell.reverse:
        ink, paper = paper, ink
        pen.rectangle((x, y, right, bottom), paper)
    if cell.data in SHADES:
        pen.rectangle((x, y + 3, right, bottom - 3), blend(ink, paper, SHADES[cell.data]))
    elif cell.data in JOINTS:
        for arm in JOINTS[cell.data]:
            pen.line([ends[arm], (across, down)], ink)
    elif cell.data in ARMS:
        bend = 2 * (cell.data not in "─│")
        turns = {"l": (across - bend, down), "r": (across + bend, down), "u": (across, down - bend), "d": (across, down + bend)}
        first, second = tuple(ARMS[cell.data])
        pen.line([ends[first], turns[first], turns[second], ends[second]], ink)
    elif cell.data.strip():
        pen.text((x, y), cell.data, ink, FONTS[cell.bold and cell.data.isascii()])


def play(demo, folder):
    film = []

    def step(keys="", until=None, seconds=1.4, still=None):
        demo.press(keys)
        if until:
            demo.wait_for(until)
            demo.watch(0.5)
        film.append((demo.picture(), seconds))
        if still:
            film[-1][0].save(folder / f"{still}.png", optimize=True)

    def short_still(name, rows):
        """A picture of a view that would leave most of the window blank."""
        usual_rows = demo.screen.lines
        demo.resize(rows)
        demo.picture().save(folder / f"{name}.png", optimize=True)
        demo.resize(usual_rows)

    def back_to(text):
        for _ in range(3):
            if text not in "".join(demo.screen.display):
                demo.press(ESCAPE)
        demo.wait_for(text)

    def answer(kind, *keys):
        demo.wait_for(kind)
        demo.press(f"1/{kind}\rg/{ESCAPE}")
        for key in ("\r", *keys):
            step(key)

    # The steps of docs/first-session.md.
    step(until="The tables are ready", seconds=2.5, still="board")
    step("\r", seconds=2.5)
    step("r", seconds=0.6)
    step("Add a test for an empty cart")
    step("\r", until="revision 2")
    step("g\r", seconds=3, still="plan")
    step("a", until="the tests pass, but they fail", seconds=2.5)
    step("1g\r", until="FAIL", seconds=4, still="gate")
    demo.press(ESCAPE)
    step("@", seconds=1)
    step("2", seconds=1)
    step("l", until="not mine", seconds=3, still="transcript")
    back_to("6 Messages")
    demo.press("1g\r")
    step("D", until="src/cart.ts")
    step("/price AS\r", seconds=1)
    step("c", seconds=0.6)
    step("The column is price_cents now")
    step("\r", seconds=2.5, still="changes")
    back_to("Press r to fail")
    step("r", seconds=0.6)
    step("See my comment")
    step("\r", until="PERMISSION", seconds=2.5)
    step("1v", seconds=3)
    short_still("dependencies", 20)
    step("v", seconds=0.5)
    answer("PERMISSION", "a")
    answer("PLAN", "a")
    answer("ESCALATION", "1", "\r")
    answer("DISPUTE", "2", "\r")
    step(until="12/12 done")
    step("Tj", seconds=3)
    short_still("timeline", 24)
    frames = [frame.quantize(48, dither=Image.Dither.NONE) for frame, _ in film]
    durations = [round(seconds * 1000) for _, seconds in film]
    frames[0].save(folder / "demo.gif", save_all=True, append_images=frames[1:], duration=durations, loop=0, optimize=True)


if __name__ == "__main__":
    binary = Path(sys.argv[1] if len(sys.argv) > 1 else ROOT / "target/release/wavedeck").resolve()
    with tempfile.TemporaryDirectory() as scratch:
        terminal = Terminal([binary, "demo", "--speed", "2"], scratch, (120, 32), TMPDIR=scratch, PATH=os.environ["PATH"])
        try:
            play(terminal, Path(sys.argv[2]) if len(sys.argv) > 2 else ROOT / "assets")
        finally:
            terminal.close()
