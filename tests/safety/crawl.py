"""Everything that a person can fetch: each route, and each kind of link that the pages lead on to."""

from collections import Counter, deque
from html.parser import HTMLParser
from urllib.parse import parse_qsl, urljoin, urlsplit

from django.urls import Resolver404, resolve

from tests.safety.addresses import addresses, fill, send, uids

EACH_KIND = 2


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.elements, self.forms = [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        named = {name: value or "" for name, value in attributes}
        self.elements.append((tag, named))
        if tag == "form":
            self.forms.append((named, {}))
        elif self.forms and tag in ("input", "select", "textarea", "button") and "name" in named:
            self.field = named["name"]
            self.forms[-1][1].setdefault(self.field, named.get("value", ""))
        elif self.forms and tag == "option" and (fields := self.forms[-1][1]):
            fields[self.field] = fields.get(self.field) or named.get("value", "")

    def links(self):
        return [named[name] for _, named in self.elements for name in ("href", "hx-get") if name in named]


def kind_of(address):
    """The route and the names in the query, or None for what is not a route of ours."""
    parts = urlsplit(address)
    try:
        return not parts.netloc and (resolve(parts.path).url_name, *sorted(dict(parse_qsl(parts.query))))
    except Resolver404:
        return None


def crawl(person):
    """Yields each address with its reply, which has a `page` if it is HTML."""
    waiting = deque(fill(pattern, values) for _, pattern, values in addresses(person.slug, uids(person)))
    seen, kinds = set(waiting), Counter()
    while waiting:
        reply = send(person, "GET", address := waiting.popleft())
        reply.page = Page(reply.body.decode()) if "html" in reply.get("Content-Type", "") else None
        yield address, reply
        if address == "/":
            continue  # It leads to the person's other studies.
        for link in [*(reply.page.links() if reply.page else ()), reply.get("Location", "")]:
            link = urljoin(address, link).partition("#")[0]
            if link not in seen and (kind := kind_of(link)) and kinds[kind] < EACH_KIND:
                seen.add(link)
                kinds[kind] += 1
                waiting.append(link)
