"""Takes a picture of a results page, as for the README."""

import argparse
from pathlib import Path

from benchmarks.browser import chromium, settle


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, metavar="RESULTS_DIR")
    parser.add_argument("picture", type=Path, metavar="OUT.png")
    parser.add_argument("fragment", nargs="?", default="", help="a permalink's end, such as '#changed=1'")
    parser.add_argument("--width", type=int, default=1440)
    parser.add_argument("--height", type=int, default=900)
    parser.add_argument("--dark", action="store_true")
    options = parser.parse_args()
    index = (options.results / "index.html").absolute()
    if not index.is_file():
        parser.error(f"{options.results} has no index.html. Give a folder that `tvm-matrix run` wrote.")
    if options.picture.suffix != ".png":
        parser.error(f"{options.picture} does not end in .png")
    with chromium() as browser:
        page = browser.new_page(
            viewport={"width": options.width, "height": options.height},
            color_scheme="dark" if options.dark else "light",
        )
        page.goto(f"{index.as_uri()}#{options.fragment.removeprefix('#')}")
        if "cell=" in options.fragment:
            page.wait_for_selector("#panel[open]")
        settle(page)
        page.screenshot(path=options.picture)


if __name__ == "__main__":
    main()
