"""Small Word documents, written as XML without its namespace prefixes."""

import zipfile

KINDS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def docx(path, body, **parts):
    """Each further part is related to the body under its own name, such as `header1`."""
    related = "".join(f'<Relationship Id="{it}" Type="{KINDS}/{it.rstrip("123")}" Target="{it}.xml"/>' for it in parts)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("word/_rels/document.xml.rels", f"<Relationships>{related}</Relationships>")
        for name, content in {"document": f"<body>{body}</body>", **parts}.items():
            archive.writestr(f"word/{name}.xml", f'<{name} xmlns="urn:word">{content}</{name}>')
    return path


def r(text, look=""):
    return f"<r><rPr>{look}</rPr><t>{text}</t></r>"


def p(*runs, layout=""):
    return f"<p><pPr>{layout}</pPr>{''.join(each if each[0] == '<' else r(each) for each in runs)}</p>"


def tc(*blocks, layout=""):
    return f"<tc><tcPr>{layout}</tcPr>{''.join(each if each[0] == '<' else p(each) for each in blocks) or p()}</tc>"


def tr(*cells, layout=""):
    return f"<tr><trPr>{layout}</trPr>{''.join(each if each[0] == '<' else tc(each) for each in cells)}</tr>"


def tbl(*rows):
    return f"<tbl>{''.join(rows)}</tbl>"


def field(instruction, result="", form=""):
    shown = f'<r><fldChar fldCharType="separate"/></r>{result}' if result else ""
    start = f'<r><fldChar fldCharType="begin"><ffData>{form}</ffData></fldChar></r>'
    code = instruction if instruction[0] == "<" else f"<r><instrText>{instruction}</instrText></r>"
    return f'{start}{code}{shown}<r><fldChar fldCharType="end"/></r>'


def control(settings, content):
    return f"<sdt><sdtPr>{settings}</sdtPr><sdtContent>{content}</sdtContent></sdt>"


def style(name, look="", layout="", base=""):
    return f'<style styleId="{name}"><basedOn val="{base}"/><pPr>{layout}</pPr><rPr>{look}</rPr></style>'


def level(depth, form, pattern, more=""):
    return f'<lvl ilvl="{depth}"><start val="1"/><numFmt val="{form}"/><lvlText val="{pattern}"/>{more}</lvl>'


def item(text, depth=0, of=1, more=""):
    return p(text, layout=f'<numPr><ilvl val="{depth}"/><numId val="{of}"/></numPr>{more}')


def math(kind, settings="", **arguments):
    parts = "".join(f"<{name}>{each if each[0] == '<' else r(each)}</{name}>" for name, each in arguments.items())
    return f"<{kind}><{kind}Pr>{settings}</{kind}Pr>{parts}</{kind}>"
