"""Works Plotly charts with the mouse."""

from playwright.sync_api import expect


def click_cell(page, number, hover):
    point = page.locator(".js-plotly-plot").first.locator(".scatterlayer .point").nth(number)
    point.scroll_into_view_if_needed()
    box = point.bounding_box()
    page.mouse.move(box["x"] + 12, box["y"] + 8, steps=3)
    expect(page.locator(".hovertext")).to_contain_text(hover)
    page.mouse.click(box["x"] + 12, box["y"] + 8)
