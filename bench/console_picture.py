"""The picture of the console in the README, from its demo. It needs chromium on PATH.

python -m bench.console_picture
"""

from tests.browser import chromium, serving_console, watched_page


def draw(picture: str) -> None:
    with (
        serving_console("--demo") as address,
        chromium() as browser,
        watched_page(browser, address, viewport={"width": 1440, "height": 900}) as page,
    ):
        page.goto(address)
        page.locator(".row a").first.click()
        page.locator(".thread").wait_for()
        page.screenshot(path=picture)


if __name__ == "__main__":
    draw("docs/plots/console.png")
