"""`python -m benchmarks [NAME]...` prints each comparison as a row of a Markdown table."""

import sys

from benchmarks import browser, library

ALL = {
    "ols": library.ols,
    "descent": library.descent,
    "reading": library.reading,
    "growth": library.growth,
    "drag": browser.drag,
    "settings": browser.settings,
    "upload": browser.first_chart,
    "memory": browser.peak_memory,
    "visitors": browser.visitors,
}

print("| Work | lsq | Against | Ratio |\n|---|---|---|---|")
for name in sys.argv[1:] or ALL:
    for row in ALL[name]():
        print(f"| {' | '.join(row)} |", flush=True)
