"""Finding a table's header, and its columns of file names and of classes."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from django.utils.translation import gettext as _

from labeling.errors import UndecidedError
from labeling.formats.sheets import Sheet
from labeling.names import fold

# Where a table has several of these, the first one here is taken.
PATH_HEADINGS = (
    *("path", "filepath", "imagepath", "file", "filename", "image", "imagename", "imagefile"),
    *("img", "photo", "picture", "路径", "文件", "文件名", "图片", "图像", "图片名称"),
)
LABEL_HEADINGS = ("label", "labels", "class", "classname", "category", "标签", "类别", "分类")
FOLDER_HEADINGS = ("folder", "dir", "directory", "subfolder", "foldername", "文件夹", "目录")
# These hold classes too, but a model's.
OPINION = re.compile("predict|suggest|guess|预测")
FILE_NAME = re.compile(r"\S\.(?!\d+$)[A-Za-z0-9]{2,7}$")
HEADER_WITHIN = 30
SAMPLE = 1000


@dataclass(frozen=True)
class Columns:
    # The index of the first row of data.
    start: int
    headings: list[str]
    path: int
    label: int
    # Where the files' folders are, if they have a column of their own.
    folder: int | None
    # It has the usual headings or names files, and so is no legend or summary.
    sure: bool


def plain(heading: str) -> str:
    return "".join(filter(str.isalnum, fold(heading)))


def find_columns(
    sheet: Sheet, is_class: Callable[[str], object], path_column: str = "", label_column: str = ""
) -> Columns | None:
    """By the headings that were asked for, by the usual ones, or else by what the cells hold."""
    wanted: list[tuple[str, ...]] = [(plain(path_column),) if path_column else PATH_HEADINGS]
    wanted += [(plain(label_column),) if label_column else LABEL_HEADINGS]
    start, headings = _header(sheet, wanted, is_class)
    rows = [row for row in sheet[start : start + SAMPLE] if _filled(row) > 1]
    # Cells beyond the header are strays.
    width = len(headings) or max(map(len, rows), default=0)
    headings = [
        (headings[n].strip() if n < len(headings) else "") or f"#{n + 1}" for n in range(width)
    ]
    cells = [
        [row[n].strip() for row in rows if n < len(row) and row[n].strip()] for n in range(width)
    ]
    path, label = (_headed(headings, each) for each in wanted)
    if (path_column and path is None) or (label_column and label is None):
        return None
    folder, headed = _headed(headings, FOLDER_HEADINGS), path is not None
    names = _headed(headings, PATH_HEADINGS[3:])
    if (
        not path_column
        and path is not None
        and names not in (None, path)
        and _has_files(cells[names or 0]) > _has_files(cells[path])
    ):
        folder, path = path, names
    if path is None:
        path = _of_names(cells, label)
    if path is None or (label is None and not rows):
        return None
    sure = headed or _has_files(cells[path])
    if label is None:
        label = _of_classes(cells, headings, {path, folder}, is_class)
    return Columns(start, headings, path, label, None if folder == label else folder, sure)


def _has_files(column: list[str]) -> bool:
    return any(FILE_NAME.search(each) for each in column)


def _filled(row: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _headed(headings: list[str], names: tuple[str, ...]) -> int | None:
    found = list(map(plain, headings))
    return next((found.index(name) for name in names if name in found), None)


def _header(
    sheet: Sheet, wanted: list[tuple[str, ...]], is_class: Callable[[str], object]
) -> tuple[int, list[str]]:
    top = [(n, row) for n, row in enumerate(sheet[:HEADER_WITHIN]) if _filled(row) > 1]
    for number, row in top:
        numbers = all(each[0].isdigit() for each in wanted)
        if not numbers and all(_headed(row, names) is not None for names in wanted):
            return number + 1, row
    for place, (number, row) in enumerate(top):
        if any(FILE_NAME.search(cell.strip()) or is_class(cell) for cell in row):
            return number, top[place - 1][1] if place and len(top[place - 1][1]) >= _filled(
                row
            ) else []
    return (top[0][0] + 1, top[0][1]) if top else (0, [])


def _of_names(cells: list[list[str]], label: int | None) -> int | None:
    def worth(column: int) -> tuple[int, bool, int]:
        distinct = set(cells[column])
        files = sum(bool(FILE_NAME.search(each)) for each in distinct)
        # A column that only numbers the rows is all different too.
        counts = cells[column] in (
            [str(n + first) for n in range(len(distinct))] for first in (0, 1)
        )
        return files, not counts, len(distinct)

    return max((n for n in range(len(cells)) if cells[n] and n != label), key=worth, default=None)


def _of_classes(
    cells: list[list[str]],
    headings: list[str],
    naming: set[int | None],
    is_class: Callable[[str], object],
) -> int:
    filled, rows = [n for n, column in enumerate(cells) if column], max(map(len, cells))
    others = [n for n in filled if n not in naming and not OPINION.search(fold(headings[n]))]
    others = [n for n in others if 2 * len(cells[n]) >= rows] or others or filled
    known = [
        n for n in others if 2 * sum(bool(is_class(each)) for each in cells[n]) > len(cells[n])
    ]
    if len(fitting := known or others) == 1:
        return fitting[0]
    message = _("It isn't clear which column holds the classes. Choose one of: %(names)s.")
    names = [headings[n] for n in fitting]
    raise UndecidedError(message % {"names": ", ".join(names)}, "label_column", names)
