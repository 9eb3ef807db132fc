"""Works Plotly charts with the mouse."""

from tests.support import eventually


def click_cell(page, number, hover):
    point = page.locator(".js-plotly-plot").first.locator(".scatterlayer .point").nth(number)
    point.wait_for(state="attached")

    def is_under_the_mouse():
        """A chart is drawn again as the page settles, which drops its hover."""
        box = point.evaluate(
            "(point) => (point.scrollIntoView({block: 'center'}), point.getBoundingClientRect())"
        )
        page.mouse.move(0, 0)
        page.mouse.move(box["x"] + 12, box["y"] + 8, steps=3)
        page.wait_for_timeout(300)
        return hover in "".join(page.locator(".hovertext").all_text_contents())

    eventually(is_under_the_mouse)
    page.mouse.down()
    page.mouse.up()


def click_point(page, chart, number):
    """Click a chart's point or bar, once it answers to the mouse."""
    point = chart.locator(".scatterlayer .point, .barlayer .point").nth(number)
    point.wait_for(state="attached")

    def is_under_the_mouse():
        box = point.evaluate(
            "(point) => (point.scrollIntoView({block: 'center'}), point.getBoundingClientRect())"
        )
        page.mouse.move(0, 0)
        page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, steps=3)
        page.wait_for_timeout(300)
        return chart.locator(".hovertext").count()

    eventually(is_under_the_mouse)
    page.mouse.down()
    page.mouse.up()
