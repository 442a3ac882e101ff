"""The page of --report as a tree of elements."""

import re
from html.parser import HTMLParser


class Element:
    def __init__(self, tag, attributes=()):
        self.tag, self.attributes, self.children, self.text = tag, dict(attributes), [], ""

    def all(self, tag=None):
        """The elements below this one, in the order of the page."""
        below = [found for child in self.children for found in (child, *child.all())]
        return [element for element in below if tag in (None, element.tag)]

    def by_id(self, name):
        (found,) = [element for element in self.all() if element.attributes.get("id") == name]
        return found

    def sections(self):
        return [section.attributes["id"] for section in self.all("section")]

    def data(self):
        """The numbers that are shown, as pairs of a name and an exact value."""
        shown = [datum.attributes for datum in self.all("data")]
        return [(datum["data-name"], float(datum["value"])) for datum in shown]

    def rows(self):
        """The heading and the numbers of each row of a table that has some."""
        return [(row.children[0].text, dict(row.data())) for row in self.all("tr") if row.data()]

    def cells(self):
        """The shade of each (row, column) that a matrix's picture fills."""
        return {
            (int(row), int(first) + k): int(path.attributes["class"][-1])
            for path in self.all("path")
            for first, row, length in re.findall(r"M(\d+) (\d+)h(\d+)", path.attributes["d"])
            for k in range(int(length))
        }


class Parser(HTMLParser):
    """Stricter than a browser: each element is closed, and in its turn."""

    def __init__(self):
        super().__init__()
        self.open = [Element("document")]

    def handle_starttag(self, tag, attributes):
        element = Element(tag, attributes)
        self.open[-1].children.append(element)
        if tag != "meta":
            self.open.append(element)

    def handle_endtag(self, tag):
        closed = self.open.pop()
        assert closed.tag == tag, f"</{tag}> closes <{closed.tag}>"

    def handle_data(self, data):
        for element in self.open:
            element.text += data


def parse_page(content):
    parser = Parser()
    parser.feed(content.decode("utf-8"))
    (document,) = parser.open
    return document
