"""Record `saidonce demo` at a terminal as docs/demo.svg: python scripts/record_demo.py"""

import io
import re
import sys
from pathlib import Path

import pexpect
from rich.console import Console
from rich.text import Text

PICTURE = Path(__file__).parents[1] / "docs" / "demo.svg"
COLUMNS, ROWS, ROW_HEIGHT, SECONDS_A_STOP = 96, 21, 24.4, 4
FRAME = """\
<svg viewBox="0 0 WIDTH HEIGHT" xmlns="http://www.w3.org/2000/svg">
<style>
.{unique_id}-matrix {{ font: {char_height}px Menlo, Consolas, "DejaVu Sans Mono", monospace; }}
{styles}
ANIMATION
</style>
<defs>{lines}</defs>
<rect width="100%" height="100%" rx="8" fill="#292929"/>
<svg x="16" y="12" width="{terminal_width}" height="VISIBLE">
<g class="{unique_id}-matrix" id="screen">{matrix}</g>
</svg>
</svg>
"""


def record() -> list[Text]:
    variables = {"TERM": "xterm-256color", "LANG": "C.UTF-8", "PATH": "/usr/bin:/bin"}
    arguments = ["-m", "saidonce", "demo"]
    demo = pexpect.spawn(sys.executable, arguments, env=variables, dimensions=(ROWS, COLUMNS))
    return list(Text.from_ansi(demo.read().decode().replace("\r\n", "\n").strip()).split())


def scrolling(lines: list[Text]) -> str:
    """It stops at each of the demo's steps, and within those that are longer than the screen."""
    titles = [number for number, line in enumerate(lines) if re.match(r"\d\. ", line.plain)]
    steps = zip(titles, [*titles[1:], len(lines)], strict=True)
    stops = [stop for start, end in steps for stop in range(start, max(end - 3, start + 1), ROWS)]
    frames = "".join(
        f"{100 * n / len(stops):.1f}%, {100 * (n + 0.9) / len(stops):.1f}% "
        f"{{{{ transform: translateY(-{stop * ROW_HEIGHT:.1f}px) }}}}\n"
        for n, stop in enumerate(stops)
    )
    rule = f"#screen {{{{ animation: scroll {SECONDS_A_STOP * len(stops)}s infinite }}}}"
    welcome = "@media (prefers-reduced-motion: no-preference)"
    return f"@keyframes scroll {{{{\n{frames}}}}}\n{welcome} {{{{ {rule} }}}}"


def main() -> None:
    lines = record()
    console = Console(record=True, width=COLUMNS, file=io.StringIO(), force_terminal=True)
    console.print(*lines, sep="\n")
    frame = (
        FRAME.replace("ANIMATION", scrolling(lines))
        .replace("WIDTH", f"{COLUMNS * 12.2 + 32:.0f}")
        .replace("HEIGHT", f"{ROWS * ROW_HEIGHT + 24:.0f}")
        .replace("VISIBLE", f"{ROWS * ROW_HEIGHT:.0f}")
    )
    PICTURE.write_text(console.export_svg(code_format=frame, unique_id="t"), encoding="utf-8")


if __name__ == "__main__":
    main()
