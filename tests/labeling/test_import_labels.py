import csv
import io
import json

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from labeling.errors import RefusedError
from labeling.exchange.claims import Name
from labeling.exchange.label_files import read_labels
from labeling.exchange.matching import Known, match
from labeling.models import Project
from tests.pictures import COLOURS, coloured, jpeg, zipped
from tests.verdicts import labels, verdict

GENERA = "Ac,As,Cb,Cc,Ci,Cs,Ct,Cu,Ns,Sc,St"


def read(content, **columns):
    claims = read_labels(content, lambda name: name.lower() in COLOURS, **columns).claims
    return [(each.name.path, each.label) for each in claims]


@pytest.mark.parametrize(
    "text",
    [
        "a.jpg,red\nb.jpg,blue",
        '{"a.jpg": "red", "b.jpg": "blue"}',
        '[{"path": "a.jpg", "class": "red"}, {"path": "b.jpg", "class": "blue"}]',
        "file,red,green,blue\na.jpg,1,0,0\nb.jpg,0,0,1",
        "file,label,,file,label\na.jpg,red,,b.jpg,blue",
        "a.jpg red\nb.jpg   blue\n",
        "sep=;\nfile;label\na.jpg;red\nb.jpg;blue",
        "Labels, May\nBy: the night shift\n\nNo.,Bild,Notiz,Himmel\n1,a.jpg,,red\n2,b.jpg,odd,blue",
        ",file,prediction,truth\n0,a.jpg,blue,red\n1,b.jpg,blue,blue",
        "name,type\r\ra.jpg,red\r\rb.jpg,,blue\r\r",
        "file,label,,\na.jpg,red,,\nfile,label,,\nc.jpg,,,check\nb.jpg,blue,,\n,,,",
        'file|class|note\na.jpg|red|"two\nlines"\nb.jpg| blue |',
    ],
)
def test_tables_as_people_save_them(text):
    assert read(text.encode()) == [("a.jpg", "red"), ("b.jpg", "blue")]


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        *(("积云_02.jpg", each) for each in ("gbk", "utf-16", "utf-8-sig", "utf-8")),
        *((each, "cp1252") for each in ("nuage_été.jpg", "Köln.jpg", "cúmulo año.jpg")),
        ("облако.jpg", "cp1251"),
        ("くもり空.jpg", "cp932"),
    ],
)
def test_encodings(project, add, bring, name, encoding):
    add({name: jpeg()})
    bring("labels", f"file,label\r\n{name},red\r\n".encode(encoding))
    assert labels(project) == {name: "red"}


def test_a_long_table_with_few_chinese_words(project, add, bring):
    project.classes.filter(key="red").update(name_zh="晴")
    rows = "".join(f"img_{n}.jpg,{'blue' if n % 2 else '晴'}\r\n" for n in range(3000))
    assert bring("labels", f"file,label\r\n{rows}".encode("gbk"), apply=False)["preview"][
        "classes"
    ] == [["red", 1500], ["blue", 1500]]


NAMES = st.text("ab积é ,;|'\"#+", min_size=1, max_size=6).map(lambda stem: f"x{stem}x.jpg")


@given(
    st.lists(st.tuples(NAMES, st.sampled_from(list(COLOURS))), min_size=1, max_size=5),
    st.sampled_from(",;\t|"),
    st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_a_written_table_reads_back(rows, separator, ending):
    csv.writer(out := io.StringIO(), delimiter=separator, lineterminator=ending).writerows(
        [("file", "label"), *rows]
    )
    assert read(out.getvalue().encode("utf-8-sig")) == rows


@given(
    st.text('[]{}":,\n\t a.jpg1', max_size=30)
    | st.recursive(
        st.none() | st.integers() | st.just("a.jpg"),
        lambda inner: (
            st.lists(inner, max_size=2)
            | st.dictionaries(
                st.sampled_from(["data", "image", "path", "annotations", "result", "label"]),
                inner,
                max_size=3,
            )
        ),
    ).map(json.dumps)
)
def test_any_text_is_read_or_refused_in_words(text):
    try:
        assert all(isinstance(path + label, str) for path, label in read(text.encode()))
    except RefusedError as error:
        assert str(error)


def test_a_name_may_be_spread_over_cells():
    for header in ("folder", "path"):
        assert read(f"{header},filename,label\nday2,1.jpg,red".encode()) == [("day2/1.jpg", "red")]
    assert read(b"my pic 1.jpg red\n2.jpg blue") == [("my pic 1.jpg", "red"), ("2.jpg", "blue")]


def test_stray_quotes_swallow_no_rows():
    with pytest.raises(RefusedError, match="line 2"):
        read(b'file,label,note\na.jpg,red,"odd\nb.jpg,red,\nc.jpg,red,"dim\nd.jpg,red,')


def test_two_columns_of_classes_are_a_question():
    table = b"file,first,second\na.jpg,red,blue"
    with pytest.raises(RefusedError, match="Choose one of: first, second"):
        read(table)
    assert read(table, label_column="Second") == [("a.jpg", "blue")]


@pytest.mark.parametrize(
    ("images", "names", "found"),
    [
        (["day1/001.jpg", "day2/001.jpg"], ["day2\\001.jpg", "001.jpg", "day1/1"], [1, None, 0]),
        (["sky.jpg", "sky.png"], ["sky.png", "sky", "sky.tif"], [1, None, None]),
        (["sky.jpg"], ["sky.jpg", "sky.png"], [0, None]),
        (["a/DSC1.JPG", "b/e\u0301.jpg"], ["dsc1.jpg", "D:\\x\\b\\é.jpg"], [0, 1]),
        (["1.jpg"], ["a/1.jpg", "b/1.jpg"], [None, None]),
        (["a/1.jpg"], ["b/1.jpg"], [None]),
        (["cloud.v2.07.jpeg", "cloud.v2.08.jpeg"], ["cloud.v2.07", "cloud.v2"], [0, None]),
    ],
)
def test_a_name_is_matched_only_where_it_can_mean_one_image(images, names, found):
    matches = match(
        map(Name, names), [Known(n, path, "", None, "") for n, path in enumerate(images)]
    )
    sure = [
        e.targets[0][0] if len(e.targets) == 1 and not e.rival else None for e in matches.values()
    ]
    assert sure == found


@pytest.mark.once
def test_every_sheet_of_a_workbook(project, add, bring):
    add({"007.jpg": jpeg(1), "b.jpg": jpeg(2), "c.jpg": jpeg(3)})
    book = openpyxl.Workbook()
    for row in (["Class", "Count"], ["red", 1], ["blue", 2]):
        book.active.append(row)
    for rows in (
        [["May"], [], ["Image", "Class"], [7, "red"]],
        [["Label", "File"], ["blue", "b"], [None, "c"]],
    ):
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    sheet.merge_cells("A2:A3")
    book.save(out := io.BytesIO())
    bring("labels", out.getvalue())
    assert labels(project) == {"007.jpg": "red", "b.jpg": "blue", "c.jpg": "blue"}
    assert "can't be read" in bring("labels", out.getvalue()[:500])["error"]


def test_a_preview_changes_nothing_and_asks_about_unknown_classes(project, add_images, bring):
    add_images(4)
    table = b"file,label\n0000,red\n0001,vert\n0002,pink\n0003,?!\n0009,red"
    item = bring("labels", table, apply=False)
    assert item["tally"] == {"added": 1, "skipped": 3, "unmatched": 1} and not labels(project)
    assert item["preview"]["unknown"] == [["vert", 1], ["pink", 1], ["?!", 1]]
    assert "“vert”" in bring.decide(item)["error"] and not labels(project)
    bring.decide(item, classes={"vert": "green", "pink": "pink", "?!": ""})
    assert list(labels(project).values()) == ["red", "green", "pink"]


def test_importing_twice_changes_nothing_and_withdrawing_undoes_it(project, api, admin, bring):
    among = int(bring("images", zipped(coloured(3)))["id"])
    first, again = bring("labels", among=among), bring("labels")
    assert (first["tally"], again["tally"]) == ({"added": 3}, {"duplicate": 3})
    assert project.annotations.count() == len(labels(project)) == 3
    assert api(admin).post(f"{first['address']}withdraw/").json()["state"] == "withdrawn"
    assert not labels(project) and project.slots.count() == 3


def test_a_reviewed_verdict_stands_and_another_goes_to_review(
    untested, add_images, api, reviewer, bring
):
    reviewed, single = add_images(2)
    api(reviewer).label(reviewed, "red", review=True)
    api(reviewer).label(single, "red")
    table = b"file,label\n0000.jpg,blue\n0001.jpg,blue"
    assert (
        bring("labels", table, apply=False)["tally"]
        == bring("labels", table)["tally"]
        == {"skipped": 1, "disputed": 1}
    )
    assert (verdict(reviewed), verdict(single)) == (("red", "reviewed", True), "review")


@pytest.mark.once
def test_the_published_wsiseg_table(command, shared_data):
    folder = shared_data / "allsky/wsiseg"
    meanings = {"Clear sky": "clear", "Partial cloud": "partial", "Overcast sky": "overcast"}
    maps = [f"--map={name}={key}" for name, key in meanings.items()]
    command(
        "ingest",
        "sky",
        folder / "images",
        "--classes",
        "clear,partial,overcast",
        "--labels",
        folder / "labels-as-published.csv",
        *maps,
    )
    item = Project.objects.get().imports.get(kind="labels")
    assert dict(item.preview["classes"]) == {"clear": 47, "partial": 192, "overcast": 61}
    # Six pairs of its files have the same bytes.
    assert item.tally == {"added": 294, "duplicate": 6}


@pytest.mark.parametrize(
    ("export", "skips", "predictions"),
    [
        ("export.json", 1, 8),
        ("export-snapshot.json", 1, 9),
        ("export-min.json", 0, 0),
        ("export.csv", 0, 0),
    ],
)
def test_label_studio_exports(command, shared_data, export, skips, predictions):
    folder = shared_data / "label-studio-exports"
    _, err, code = command(
        "ingest", "sky", folder / "images", "--classes", GENERA, "--labels", folder / export
    )
    project = Project.objects.get()
    assert code == 0 and "any of 2 images, such as cloud 10.jpg, cloud_10.jpg" in err
    assert labels(project) == {
        "cloud 01.jpg": "Cu",
        "积云_02.jpg": "Cu",
        "cloud (04).jpg": "Cs",
        "cloud.v2.07.jpeg": "Ac",
        "cloud,08 & sky.jpg": "St",
        "20240601-cloud09.jpg": "Ct",
    }
    votes = project.annotations.filter(origin="import", kind="label")
    assert (
        votes.count(),
        len({each.image_id for each in votes}),
        len({each.author for each in votes}),
    ) == (9, 7, 2)
    assert project.images.get(state="review").path == "cloud_03.jpg"
    assert project.images.filter(state="skipped", path="nuage-é-05.jpg").count() == skips
    assert (
        project.annotations.filter(origin="prediction").count()
        == project.suggestions.count()
        == predictions
    )
    before = project.annotations.count()
    command("labels", "sky", folder / "export-min.json")
    assert project.annotations.count() == before


def test_the_page_asks_which_column_holds_the_classes(project, add_images, api, admin, bring):
    add_images(1)
    item = bring("labels", b"file,first,second\n0000.jpg,red,blue", apply=False)
    address = f"/projects/sky/{item['address']}"
    assert '<option value="second">' in api(admin).get(address).text
    api(admin).post(address, {"label_column": "second", "apply": ""}, format="multipart")
    bring.finish(item["address"])
    assert labels(project) == {"red/0000.jpg": "blue"}
