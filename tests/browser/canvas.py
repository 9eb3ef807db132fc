"""Works the editor as a person would, by places in the image."""

from playwright.sync_api import expect


class Canvas:
    def __init__(self, page, address="/annotate?queue=all", image=1):
        self.page, self.stage = page, page.locator("#stage")
        page.goto(address)
        self.shows(image)

    def shows(self, image):
        expect(self.stage).to_have_attribute("data-image", str(image))

    def saved(self):
        # Two frames, so that the last key has had its turn.
        self.page.evaluate(
            "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"
        )
        expect(self.page.locator("#saved")).to_have_text("Saved")

    @property
    def view(self):
        self.page.evaluate(
            "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"
        )
        return self.stage.evaluate("({dataset: {scale, x, y}}) => [scale, x, y].map(Number)")

    def on_screen(self, x, y):
        (scale, left, top), frame = self.view, self.stage.bounding_box()
        return frame["x"] + left + x * scale, frame["y"] + top + y * scale

    def click(self, x, y, **options):
        self.page.mouse.click(*self.on_screen(x, y), **options)

    def drag(self, start, *points):
        self.page.mouse.move(*self.on_screen(*start))
        self.page.mouse.down()
        for point in points:
            self.page.mouse.move(*self.on_screen(*point), steps=4)
        self.page.mouse.up()

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def button(self, name):
        self.page.locator("#editor").get_by_role("button", name=name, exact=True).click()
