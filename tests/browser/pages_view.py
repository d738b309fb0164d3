"""A document's pages as a person uses them."""

from playwright.sync_api import expect

# The words whose middles lie under a layer's marks, going by where both are drawn.
_MARKED = """async (root, layer) => {
  const marked = [];
  for (const sheet of root.querySelectorAll(".paper")) {
    const reply = await fetch(root.dataset.pages.replace(/1$/, `${sheet.dataset.page}/words`));
    const marks = Array.from(sheet.querySelectorAll(layer), (mark) => mark.getBoundingClientRect());
    const { left, top, width, height } = sheet.getBoundingClientRect();
    for (const { text, box } of (await reply.json()).words) {
      const [x, y] = [left + (width * (box[0] + box[2])) / 2, top + (height * (box[1] + box[3])) / 2];
      if (marks.some((mark) => x > mark.left && x < mark.right && y > mark.top && y < mark.bottom)) marked.push(text);
    }
  }
  return marked;
}"""
_FRAMES = "() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"


class PagesView:
    def __init__(self, page):
        self.page = page
        self.root = page.locator("[data-pages]")
        self.box = page.locator(".pages-box")
        self.number = page.get_by_label("Page number")
        self.offer = page.locator(".offer")

    def drawn(self, *numbers):
        """Wait for the pictures and the words of these pages."""
        for number in numbers:
            sheet = self.page.locator(f'.paper.drawn[data-page="{number}"]:is(.worded, .wordless)')
            expect(sheet).to_be_attached(timeout=30_000)
        self.page.evaluate(_FRAMES)
        return self

    def words(self, number):
        address = self.root.get_attribute("data-pages").removesuffix("1") + f"{number}/words"
        return self.page.evaluate("async (address) => (await (await fetch(address)).json()).words", address)

    def point(self, number, x, y):
        """Where fractions of a page are in the window."""
        sheet = self.page.locator(f'.paper[data-page="{number}"]').bounding_box()
        return sheet["x"] + x * sheet["width"], sheet["y"] + y * sheet["height"]

    def middle(self, number, word):
        left, top, right, bottom = word["box"]
        return self.point(number, (left + right) / 2, (top + bottom) / 2)

    def scroll(self, pixels):
        self.box.evaluate("(box, by) => box.scrollBy(0, by)", pixels)
        self.page.evaluate(_FRAMES)

    def drag(self, start, end):
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=2)
        self.page.mouse.up()

    def marked(self, layer):
        self.page.evaluate(_FRAMES)
        return self.root.evaluate(_MARKED, f'[data-layer="{layer}"]')
