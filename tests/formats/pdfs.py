"""Small PDFs and scans that tests write for themselves."""

import io

from PIL import Image, ImageDraw, ImageFont

FONTS = "/Font<</F 5 0 R/S 6 0 R/Z 7 0 R>>"
# The number of the first of a PDF's `objects`.
FIRST = 8


def text(x, y, words, size=12, font="F"):
    return f"BT /{font} {size} Tf {x} {y} Td ({words}) Tj ET\n"


def lines(x, y, *words, size=12, pitch=14):
    return "".join(text(x, y - pitch * index, each, size) for index, each in enumerate(words))


def stream(content, keys=""):
    return f"<<{keys}/Length {len(content)}>>\nstream\n{content}\nendstream"


def appearance(content, width=200, height=20):
    return stream(content, f"/Type/XObject/Subtype/Form/BBox[0 0 {width} {height}]/Resources<<{FONTS}>>")


def picture(image):
    """An object that holds a picture, in shades of grey."""
    keys = f"/Subtype/Image/Width {image.width}/Height {image.height}/ColorSpace/DeviceGray/BitsPerComponent 8"
    return stream(image.convert("L").tobytes().decode("latin-1"), keys)


def pdf(content, *, annotations=(), objects=(), page="", catalog="", resources="", form=""):
    """A page of 400 by 300 points. Its annotations that are widgets are the fields of its form."""
    numbers = [f"{FIRST + len(objects) + index} 0 R" for index in range(len(annotations))]
    fields = " ".join(number for number, each in zip(numbers, annotations, strict=True) if "/Widget" in each)
    form = f"/AcroForm<</Fields[{fields}]/DR<<{FONTS}>>/DA(/F 12 Tf 0 g){form}>>" if fields else ""
    every = [
        f"<</Type/Catalog/Pages 2 0 R{form}{catalog}>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1/MediaBox[0 0 400 300]>>",
        f"<</Type/Page/Parent 2 0 R/Resources<<{FONTS}{resources}>>/Contents 4 0 R/Annots[{' '.join(numbers)}]{page}>>",
        stream(content),
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>",
        "<</Type/Font/Subtype/Type1/BaseFont/Symbol>>",
        "<</Type/Font/Subtype/Type1/BaseFont/ZapfDingbats>>",
        *objects,
        *(f"<</Type/Annot/P 3 0 R{each}>>" for each in annotations),
    ]
    body, places = "%PDF-1.7\n", ""
    for number, each in enumerate(every, 1):
        places += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{each}\nendobj\n"
    table = f"xref\n0 {len(every) + 1}\n0000000000 65535 f \n{places}"
    return f"{body}{table}trailer<</Size {len(every) + 1}/Root 1 0 R>>\nstartxref\n{len(body)}\n%%EOF".encode("latin-1")


def scan(*words, size=(360, 120)):
    """A picture of lines of print, small enough for OCR to read in a moment."""
    image = Image.new("L", size, 255)
    for index, line in enumerate(words):
        ImageDraw.Draw(image).text((20, 20 + 30 * index), line, font=ImageFont.load_default(22), fill=0)
    return image


def scribble():
    """A picture of lines in a script that nobody knows."""
    image = scan()
    for top in (25, 55, 85):
        for left in range(20, 330, 11):
            if left % 7:
                ImageDraw.Draw(image).arc((left, top, left + 11, top + 16), left * 37 + top, left * 37 + 250, 0, 2)
    return image


def saved(kind, first, *others, **options):
    file = io.BytesIO()
    first.save(file, kind, **({"save_all": True, "append_images": others} if others else {}), **options)
    return file.getvalue()
