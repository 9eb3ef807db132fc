"""Works Plotly charts with the mouse."""

from tests.browser.presses import at_rest
from tests.support import eventually

BRING_INTO_VIEW = "(at) => (at.scrollIntoView({block: 'center'}), at.getBoundingClientRect())"


def click_point(page, chart, number, hover=""):
    """Click a chart's point or bar, once it answers to the mouse with the text `hover`."""
    point = chart.locator(".scatterlayer .point, .barlayer .point").nth(number)
    point.wait_for(state="attached")

    def is_under_the_mouse():
        """A chart is drawn again as the page settles, which drops its hover."""
        at_rest(page)
        box = point.evaluate(BRING_INTO_VIEW)
        page.mouse.move(0, 0)
        page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, steps=3)
        page.wait_for_timeout(300)
        said = chart.locator(".hovertext").all_text_contents()
        return said and hover in "".join(said)

    eventually(is_under_the_mouse)
    page.mouse.down()
    page.mouse.up()
    at_rest(page)


def click_cell(page, number, hover):
    """Click a cell of the page's first chart, which is its confusion matrix."""
    click_point(page, page.locator(".js-plotly-plot").first, number, hover)
