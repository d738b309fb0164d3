"""A structure is drawn over its text without changing it, and hides only marks."""

from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evaluations.formats.documents.markdown import markdown_structure
from evaluations.formats.documents.structure import Kind, read_structure
from evaluations.templatetags.structure import markdown_html, structured

PIECES = [
    *'*_`~\\|#>-+=:[]()!<&"\t\r\n \n a1😀',
    "**",
    "```",
    "~~",
    "1. ",
    "- ",
    "> ",
    "\n|-|-|\n",
    "&amp;",
    "<b>",
    "\r\n",
]
MARKDOWN = st.lists(st.sampled_from(PIECES), max_size=40).map("".join)
RANGES = st.lists(st.tuples(st.sampled_from(Kind), st.integers(0, 30), st.integers(0, 60)), max_size=25)


class Drawn(HTMLParser):
    """All of a drawing's text, the part that can be seen, and what each kind of element shows."""

    def __init__(self, html):
        super().__init__()
        self.text, self.seen, self.open, self.elements = "", "", [], []
        self.feed(html)
        self.close()
        assert not self.open

    def handle_starttag(self, tag, attributes):
        assert {name for name, _ in attributes} <= {"class", "role", "dir", "data-level", "colspan", "rowspan"}
        if tag != "br":
            self.open.append([tag, "", ("class", "syntax") in attributes])
            self.elements.append(self.open[-1])

    def handle_endtag(self, tag):
        assert self.open.pop()[0] == tag

    def handle_data(self, data):
        assert not self.open or self.open[-1][0] not in ("table", "tr")
        self.text += data
        if not any(unseen for *_, unseen in self.open):
            self.seen += data
            for element in self.open:
                element[1] += data

    def shown_in(self, *tags):
        return [text.strip() for tag, text, _ in self.elements if tag in tags and text]


@given(MARKDOWN)
@settings(max_examples=400, derandomize=True, deadline=None)
def test_markdown_is_drawn_over_exactly_its_source(text):
    drawn = Drawn(markdown_html(text))
    assert drawn.text == text
    assert [each for each in drawn.seen if each.isalnum()] == [each for each in text if each.isalnum()]
    assert read_structure(markdown_structure(text), len(text)) == markdown_structure(text)


@given(MARKDOWN, RANGES)
@settings(max_examples=150, derandomize=True, deadline=None)
def test_no_structure_changes_the_text_or_hides_a_word(text, ranges):
    drawn = Drawn(structured(text, sorted(ranges, key=lambda each: each[1])))
    assert drawn.text == text
    assert [each for each in drawn.seen if each.isalnum()] == [each for each in text if each.isalnum()]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_headings_lists_tables_and_code(line_end):
    text = """# Fees 😀

Terms
-----

3. **Pay** *now*
   - by `a*b*c`
7. Or not

> One **long
> line**

| Item | Fee |
|---|--:|
| A \\| B | 5 |
|| 6 | extra |

```python
x = 1 # *y*
```
""".replace("\n", line_end)
    drawn = Drawn(markdown_html(text))
    assert drawn.shown_in("h3") == ["Fees 😀", "Terms"]
    assert [each.split() for each in drawn.shown_in("li")] == [
        ["3.", "Pay", "now", "by", "a*b*c"],
        ["by", "a*b*c"],
        ["7.", "Or", "not"],
    ]
    assert drawn.shown_in("strong", "em") == ["Pay", "now", f"long{line_end}line"]
    assert drawn.shown_in("th", "td") == ["Item", "Fee", "A | B", "5", "6 | extra"]
    assert drawn.shown_in("pre") == [f"python{line_end}x = 1 # *y*"]


@pytest.mark.parametrize(
    "text",
    [
        "2*3*4 and 2**3**4 and (a+b)*c*(d)",
        "Call __init__ on *.py and src/*.js",
        "> 5 mg is too much",
        "# of patients: 12",
        "+ quick\n- costly",
        "It is ~~not~~ due",
        "\\(x^2\\) in \\\\server",
        "[terms](https://example.org/a) ![chart](https://example.org/c.png) <https://example.org>",
        "[note]: https://example.org",
        "Seen by <NAME-2> &amp; <think>x</think> <!-- aside --> <script>alert(1)</script>",
    ],
)
def test_what_may_carry_meaning_is_shown_as_typed(text):
    assert Drawn(markdown_html(text)).seen == text


@pytest.mark.parametrize("value", [[["heading", 0, 9]], [["script", 0, 1]], [["cell", 0, 1, {"style": 1}]], "x"])
def test_a_structure_from_outside_is_checked(value):
    with pytest.raises(ValueError, match="structure"):
        read_structure(value, 8)
