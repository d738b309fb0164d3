"""Reads a scan with RapidOCR. Its models are large, so only the `Reader` that is kept for OCR imports this."""

import math
import os
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import rapidocr
from numpy.typing import NDArray
from PIL import Image, ImageOps, ImageStat

from evaluations.formats.documents.extraction import PageReading
from evaluations.formats.documents.layout import Box, Token, compose_page
from evaluations.formats.documents.layout.tokens import UNKNOWN, UNSPACED, turn_point
from evaluations.formats.documents.scans import Scan, count_ink, find_strikes, is_photograph

# A word with a character that is less sure than this is marked.
_SURE = 0.8
# A line is not read if it is less sure than this on average, or if this much of its ink gave no character.
_READ, _MISSED = 0.82, 0.25
# The share of a page's lines, by length, beyond which the page counts as not read.
_MOST_UNREAD = 0.35
_DUST = 0.0005
# A line of writing is so many times as long as it is high.
_WRITING = 5
# In pixels. Print that touches a picture's edge is not found.
_FRAME = 24
_BLOTS = "●•■◆★█"

Corners = NDArray[np.float32]


class _Line(NamedTuple):
    """A line's corners, clockwise from where it starts, and each character with its place along it, from 0 to 1."""

    corners: Corners
    characters: list[tuple[str, float, float]]
    is_read: bool
    # From where to where it is struck out.
    struck: tuple[tuple[float, float], ...] = ()

    @property
    def length(self) -> float:
        return float(np.linalg.norm(self.corners[1] - self.corners[0]))

    @property
    def height(self) -> float:
        return float(np.linalg.norm(self.corners[3] - self.corners[0]))


def read_scan(scan: Scan) -> PageReading:
    """Read a page. One in a script that the model lacks is unreadable, since what comes of it is not its text."""
    picture, scale = scan.picture.convert("RGB"), scan.width / scan.picture.width
    if scan.insets:
        lines = [line for line in _read_insets(picture, scan, scale) if not _is_known(line.corners * scale, scan)]
        return _compose(lines, scan, scale, {"pictures"}) if lines else PageReading(omissions=frozenset({"pictures"}))
    lines = _read_lines(picture, [each for each in _find_lines(picture) if not _is_known(each * scale, scan)])
    # Specks, rules and ornaments are taken for short lines.
    lines = [line for line in lines if line.is_read or line.length > 2.5 * line.height]
    unread = sum(line.length for line in lines if not line.is_read)
    if not lines or unread > _MOST_UNREAD * sum(line.length for line in lines):
        text = compose_page(scan.width, scan.height, scan.known).text
        if not lines and count_ink(picture, margin=0.05) < _DUST:
            return PageReading(text)
        if scan.is_whole:
            is_figure = not lines and (bool(text) or is_photograph(picture))
        else:
            # A signature or a chart's shapes can pass for a line, but not for several long ones.
            is_figure = sum(not line.is_read and line.length > _WRITING * line.height for line in lines) < 2
        if not is_figure:
            return PageReading(text, is_unreadable=True)
        if not any(line.is_read for line in lines):
            return PageReading(text, omissions=frozenset({"pictures"}))
    return _compose(lines, scan, scale, {"words that could not be made out"} if unread else set())


def _compose(lines: list[_Line], scan: Scan, scale: float, omissions: set[str]) -> PageReading:
    longest = max(line.length for line in lines)
    slant = float(np.median([_slant(line.corners) for line in lines if 2 * line.length > longest]))
    tokens = [token for index, line in enumerate(lines) for token in _tokens(line, index, scale, slant)]
    page = compose_page(scan.width, scan.height, [*tokens, *scan.known], scan.strokes)
    return PageReading(page.text, page.words, frozenset(omissions))


def _find_lines(picture: Image.Image) -> list[Corners]:
    boxes = _engine()(picture, use_det=True, use_cls=False, use_rec=False)
    return [] if getattr(boxes, "boxes", None) is None else [np.asarray(each, np.float32) for each in boxes.boxes]


def _read_lines(picture: Image.Image, found: list[Corners]) -> list[_Line]:
    turns = _count_turns(picture, found)
    return [_read_line(picture, _turned(corners, turns)) for corners in found]


def _read_insets(picture: Image.Image, scan: Scan, scale: float) -> Iterator[_Line]:
    for box in scan.insets:
        left, top, right, bottom = (round(edge / scale) for edge in box)
        inset = picture.crop((left, top, right, bottom))
        framed = ImageOps.expand(inset, _FRAME, tuple(map(int, ImageStat.Stat(inset).median)))
        for line in _read_print(framed.size, framed.tobytes()):
            yield line._replace(corners=line.corners + np.array([left - _FRAME, top - _FRAME], np.float32))


@lru_cache(maxsize=4)
def _read_print(size: tuple[int, int], pixels: bytes) -> list[_Line]:
    """The words in a picture, which may stand on every page. A shape can pass for a letter, but not for two."""
    picture = Image.frombytes("RGB", size, pixels)
    lines = _read_lines(picture, _find_lines(picture))
    return [line for line in lines if line.is_read and sum(each[0].isalnum() for each in line.characters) > 1]


@cache
def _engine() -> Any:
    # Models that are named by their paths are never looked for on the network.
    models = Path(rapidocr.__file__).with_name("models")
    return rapidocr.RapidOCR(
        params={
            "Det.model_path": str(models / "PP-OCRv6_det_small.onnx"),
            "Rec.model_path": str(models / "PP-OCRv6_rec_small.onnx"),
            "Det.limit_side_len": 64,
            "Det.max_candidates": 3000,
            "Global.return_word_box": True,
            "Global.log_level": "critical",
            "EngineConfig.onnxruntime.intra_op_num_threads": min(max((os.cpu_count() or 1) // 2, 1), 4),
        }
    )


def _is_known(corners: Corners, scan: Scan) -> bool:
    """Whether the page's own text fills most of a line."""
    (left, top), (right, bottom) = corners.min(axis=0), corners.max(axis=0)
    thickness, length = sorted((right - left, bottom - top))
    inside = (
        box.right - box.left if right - left == length else box.bottom - box.top
        for box in (token.box for token in scan.known)
        if 2 * left < box.left + box.right < 2 * right and 2 * top < box.top + box.bottom < 2 * bottom
    )
    return bool(sum(inside) > 0.5 * (length - thickness / 2))


def _turned(corners: Corners, turns: int) -> Corners:
    return np.roll(corners, -turns, axis=0)


def _slant(corners: Corners) -> float:
    across, down = corners[1] - corners[0]
    return (math.degrees(math.atan2(down, across)) + 45) % 360 - 45


def _count_turns(picture: Image.Image, found: list[Corners]) -> int:
    """How many quarter turns clockwise the page lies: the way in which its longest lines read best."""
    sizes = [np.ptp(corners, axis=0) for corners in found]
    first = int(sum(size[1] for size in sizes) > sum(size[0] for size in sizes))
    longest = sorted(found, key=lambda corners: -np.ptp(corners, axis=0)[first])[:3]
    scores = {}
    for turns in (first, first + 2):
        lines = [_read_line(picture, _turned(corners, turns)) for corners in longest]
        scores[turns] = sum(sure**4 for line in lines for _, _, sure in line.characters)
        if all(line.is_read and min(sure for _, _, sure in line.characters) > 0.9 for line in lines):
            return turns
    return max(scores, key=scores.__getitem__)


def _read_line(picture: Image.Image, corners: Corners) -> _Line:
    line = _Line(corners, [], False)
    size = max(round(line.length), 1), max(round(line.height), 1)
    outline = [float(each) for each in corners[[0, 3, 2, 1]].flat]
    strip = picture.transform(size, Image.Transform.QUAD, outline, Image.Resampling.BICUBIC, fillcolor="white")
    if strikes := find_strikes(strip):
        paper = tuple(map(int, ImageStat.Stat(strip).median))
        for strike in strikes:
            strip.paste(paper, mask=Image.fromarray(strike.bare))
    result = _engine().recognize_txt([np.asarray(strip)[:, :, ::-1]])
    text, found = result.txts[0], result.word_results[0]
    if not text.strip():
        return line
    columns = iter(column for word in found.word_cols for column in word)
    characters = [
        (" ", 0.0, 1.0) if each.isspace() else (each, min((next(columns) + 0.5) / found.line_txt_len, 1.0), sure)
        for each, sure in zip(text, found.confs, strict=False)
    ]
    written = [each for each in characters if each[0] != " "]
    is_sure = np.mean([sure for _, _, sure in written]) >= _READ
    inked, missed = _find_ink(strip, written)
    is_read = is_sure and missed.sum() < _MISSED * max(inked.sum(), 1)
    for index, (character, place, sure) in enumerate(characters):
        # A blot is read as a shape, or as nothing.
        middle, reach = round(place * strip.width), round(0.8 * strip.height)
        is_blotted = missed[max(middle - reach, 0) : middle + reach].sum() > 0.15 * strip.height
        characters[index] = character, place, 0.0 if is_blotted or (index and character in _BLOTS) else sure
    struck = tuple((each.start / strip.width, each.end / strip.width) for each in strikes)
    return _Line(corners, characters, bool(is_read), struck)


def _find_ink(strip: Image.Image, characters: list[tuple[str, float, float]]) -> tuple[Any, Any]:
    """Where along a line there is ink, and where it is far from every character. The model skips what it lacks."""
    shades = np.asarray(strip.convert("L"), dtype=np.int16)[strip.height // 5 : strip.height - strip.height // 5]
    marked = np.abs(shades - np.median(shades)) > np.ptp(shades) / 2
    inked = marked.mean(axis=0) > 0.2
    near = np.zeros_like(inked)
    for character, place, _ in characters:
        reach = strip.height * (0.6 if UNSPACED.match(character) else 0.36)
        near[max(round(place * strip.width - reach), 0) : round(place * strip.width + reach)] = True
    return inked, inked & ~near


def _tokens(line: _Line, index: int, scale: float, slant: float) -> Iterator[Token]:
    corners, height = line.corners * scale, line.height * scale
    order = 10**8 + 10_000 * (index * 7919 % 10_007)  # Scattered: the order of the lines says nothing of columns.
    for number, (text, start, end, sure, spaced) in enumerate(_words(line)):
        weights = np.array([[1 - start, start], [1 - end, end]])
        top, bottom = weights @ corners[[0, 1]], weights @ corners[[3, 2]]
        points = np.concatenate([top, bottom])
        box = Box(*map(float, points.min(axis=0)), *map(float, points.max(axis=0)))
        (left, first), (right, last) = (turn_point(float(x), float(y), slant) for x, y in 0.28 * top + 0.72 * bottom)
        token = Token(text, box, left, right, (first + last) / 2, 0.75 * height, 90 * round(slant / 90) % 360)
        token.order, token.spaced, token.doubtful, token.estimated = order + number, spaced, sure < _SURE, True
        covered = sum(max(min(end, high) - max(start, low), 0) for low, high in line.struck)
        token.struck = covered > 0.6 * (end - start)
        yield token


def _words(line: _Line) -> Iterator[tuple[str, float, float, float, bool]]:
    """Each word's text, where it starts and ends along the line, how sure it is, and whether a space comes first."""
    if not line.is_read:
        yield UNKNOWN, 0, 1, 0, True
        return
    unit = line.height / line.length
    for is_space, group in groupby(line.characters, key=lambda each: each[0] == " "):
        if is_space:
            continue
        parts: list[list[tuple[str, float, float]]] = []
        for each in group:
            last = parts[-1][-1] if parts else None
            if not last or UNSPACED.match(each[0]) or UNSPACED.match(last[0]) or each[1] - last[1] > 1.3 * unit:
                parts.append([])
            parts[-1].append(each)
        for number, part in enumerate(parts):
            text, reach = "".join(each[0] for each in part), unit * (0.4 if UNSPACED.match(part[0][0]) else 0.22)
            spaced = not number or part[0][1] - parts[number - 1][-1][1] > 1.3 * unit
            yield text, max(part[0][1] - reach, 0), min(part[-1][1] + reach, 1), min(each[2] for each in part), spaced
