"""A page's forms, filled in and sent as a browser without scripts does it."""

import hashlib
from html.parser import HTMLParser
from urllib.parse import urljoin, urlsplit

from django.apps import apps
from django.contrib.messages.storage.cookie import CookieStorage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.urls import resolve


class Form:
    def __init__(self, page, attributes):
        self.page, self.attributes = page, attributes
        # `fields` is what it would send untouched. `controls` is the tag and the attributes of each, in order.
        self.fields, self.controls = {}, []

    @property
    def buttons(self):
        return [
            each
            for tag, each in self.controls
            if each.get("type", tag) == "submit" or (tag, each.get("type")) == ("button", None)
        ]

    def address(self, button):
        return urljoin(self.page, button.get("formaction") or self.attributes.get("action", "")).partition("#")[0]

    def route(self, button):
        return resolve(urlsplit(self.address(button)).path).url_name


class _Reader(HTMLParser):
    def __init__(self, page, html):
        super().__init__()
        self.page, self.forms, self.form, self.name, self.reading = page, [], None, None, False
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        given = {name: value or "" for name, value in attributes}
        if tag == "form" and given.get("method") == "post":
            self.forms.append(form := Form(self.page, given))
            self.form = form
        if self.form is None:
            return
        if tag in ("input", "select", "textarea", "button"):
            self.form.controls.append((tag, given))
            self.name = None if "disabled" in given else given.get("name")
        if self.name is None:
            return
        kind, fields = given.get("type"), self.form.fields
        if tag == "textarea" or (tag == "option" and ("selected" in given or self.name not in fields)):
            fields[self.name], self.reading = [given.get("value", "")], "value" not in given
        elif tag == "input" and kind not in ("file", "submit"):
            if kind not in ("checkbox", "radio"):
                fields.setdefault(self.name, []).append(given.get("value", ""))
            elif "checked" in given:
                fields.setdefault(self.name, []).append(given.get("value", "on"))

    def handle_data(self, data):
        if self.reading:
            self.form.fields[self.name] = [data.strip()]

    def handle_endtag(self, tag):
        self.reading = False
        if tag == "form":
            self.form = None


def forms_in(reply):
    return _Reader(reply.wsgi_request.get_full_path(), reply.text).forms


class Filled:
    """A form that is open in someone's browser, with the button that they will press."""

    def __init__(self, client, address, fields, page=None):
        self.client, self.address, self.fields, self.page = client, address, fields, page

    def send(self, **typed):
        """None leaves a field out, and a dict is files by name."""
        fields = {name: value for name, value in (self.fields | typed).items() if value is not None}
        for name, value in fields.items():
            if isinstance(value, dict):
                fields[name] = [SimpleUploadedFile(file, content) for file, content in value.items()]
        self.client.cookies.pop("messages", None)
        return self.client.post(self.address, fields)


def fill(client, page, route=None, **typed):
    """Opens the first form of a page, or of a reply, that leads to `route` and whose hidden fields fit `typed`."""
    reply = client.get(page, follow=True) if isinstance(page, str) else page
    for form in forms_in(reply):
        hidden = {each.get("name") for _, each in form.controls if each.get("type") == "hidden"}
        if any([typed[name]] != form.fields[name] for name in hidden & typed.keys()):
            continue
        for button in form.buttons:
            if "disabled" not in button and route in (None, form.route(button)):
                pressed = {button["name"]: button.get("value", "")} if "name" in button else {}
                return Filled(client, form.address(button), form.fields | pressed | typed, reply)
    raise AssertionError(f"No form for {route} in this reply ({reply.status_code}) from {reply.wsgi_request.path}")


def told(reply):
    """The messages that a reply leaves for the next page, each with its level's tag."""
    cookie = reply.cookies.get("messages")
    found = CookieStorage(reply.wsgi_request)._decode(cookie.value) if cookie else None
    return [(each.level_tag, each.message) for each in found or ()]


def contents():
    """A digest of each of the site's own tables but that of the receipts."""
    found = {}
    with connection.cursor() as cursor:
        for model in apps.get_app_config("evaluations").get_models(include_auto_created=True):
            cursor.execute(f"SELECT * FROM {model._meta.db_table}")
            found[model.__name__] = hashlib.sha256(repr(sorted(map(repr, cursor.fetchall()))).encode()).digest()
    del found["Receipt"]
    return found
