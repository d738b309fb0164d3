import re

from django.conf import settings
from django.template.loader import get_template

FOLDER = settings.TEMPLATES[0]["DIRS"][0]


def test_every_template_compiles_and_finds_its_parts():
    """A missing filter or part otherwise shows only on the page, and in the state, that uses it."""
    files = [file for file in FOLDER.rglob("*") if file.is_file()]
    names = {file.relative_to(FOLDER).as_posix() for file in files}
    parts = {
        name for file in files for name in re.findall(r'{% (?:include|extends) "([^"#]+)', file.read_text("utf-8"))
    }
    assert parts
    for name in names | parts:
        get_template(name)
