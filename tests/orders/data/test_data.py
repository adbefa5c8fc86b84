import bz2
import gzip
import io
import itertools
import lzma
import os
import threading
import zipfile
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from orders.data import dataset
from orders.data.dataset import Reading
from orders.data.loader import load_data, read_data
from orders.support.errors import InputError, is_command_line
from tests.benchmarks.fuzz_data import run_case

CLEAN = "größe,b,y\n1.5,-2,3\n4,0.25,6\n7,8,9.5\n"
X, Y = [[1.5, -2], [4, 0.25], [7, 8]], [3, 6, 9.5]
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


@pytest.fixture(autouse=True)
def on_the_command_line():
    token = is_command_line.set(True)
    yield
    is_command_line.reset(token)


def zipped_on_a_mac(text):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("__MACOSX/._data.csv", b"\0\5")
        archive.writestr("data.csv", text)
    return content.getvalue()


@pytest.fixture
def read(tmp_path):
    def read_content(content, target="y", **options):
        path = tmp_path / "data.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_data(path, target, Reading(**options))

    return read_content


SAME_TABLE = {
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": GERMAN,
    "quoted decimal commas": 'größe,b,y\n"1,5",-2,3\n4,"0,25",6\n7,8,"9,5"',
    "byte order mark": CLEAN.encode("utf-8-sig"),
    "windows": GERMAN.replace("\n", "\r\n").encode("cp1252"),
    "old mac": CLEAN.replace("\n", "\r"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "utf-16 unmarked": CLEAN.encode("utf-16-be"),
    "title": "Trial 7, final\n\n" + CLEAN,
    "padded title": "Trial 7;;\n;;\n" + GERMAN,
    "title naming the target": "Target,y\n" + CLEAN,
    "excel's sep line": "sep=;\n" + GERMAN,
    "empty rows": CLEAN.replace("\n", "\n\n,,\n  \n"),
    "spaces": CLEAN.replace(",", " , ").replace("\n", "\xa0\n"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "letter case": CLEAN.replace("y", "Y"),
    "typographic minus": CLEAN.replace("-", "−"),
    "spaces between cells": CLEAN.replace(",", "   "),
    "R's row names": '"größe"\t"b"\t"y"\n"p"\t1.5\t-2\t3\n"q"\t4\t0.25\t6\n"r"\t7\t8\t9.5\n',
    "R's write.csv": '"","größe","b","y"\n"1",1.5,-2,3\n"2",4,0.25,6\n"3",7,8,9.5\n',
    "numpy's header": "# " + CLEAN,
    "numpy's header and spaces": "# " + CLEAN.replace(",", " "),
    "percentages": "größe,b,y\n1.5,-200%,300%\n4,25%,600%\n7,800%,950 %\n",
    "gzip": gzip.compress(GERMAN.encode("cp1252")),
    "quick bzip2": bz2.compress(CLEAN.encode(), 1),
    "a Mac's zip": zipped_on_a_mac(CLEAN),
    "xz": lzma.compress(CLEAN.encode()),
    "spaces and tabs": CLEAN.replace(",", " ", 1).replace(",", "\t"),
    "spaces and tabs in each row": "größe b\ty\n1.5  -2\t3 \n 4 0.25\t6\n7 8\t9.5\n",
    "tabs above spaces": CLEAN.replace(",", "\t", 2).replace(",", " "),
    "pandas' index, read back": "Unnamed: 0.1,Unnamed: 0,größe,b,y\n"
    "0,0,1.5,-2,3\n1,1,4,0.25,6\n2,0,7,8,9.5",
    "an index at the end": "größe,b,y,row.names\n1.5,-2,3,p\n4,0.25,6,q\n7,8,9.5,r\n",
    "ARFF": "% A trial\n\n@RELATION t\n@attribute\t'größe'\treal [0,9]\n@attribute b numeric\n"
    "@attribute y real\n@data\n% rows\n" + CLEAN.partition("\n")[2],
    "sparse ARFF": "@relation t\r\n@attribute größe real\r\n@attribute b real\r\n"
    "@attribute y real\r\n@data\r\n{0 1.5,1 -2,2 3}\r\n{0 4,1 0.25,2 6}\r\n{0 7,1 8,2 9.5}\r\n",
    "exponents": CLEAN.replace("0.25", "2.5E-01"),
}


@pytest.mark.parametrize("content", SAME_TABLE.values(), ids=SAME_TABLE)
def test_a_file_reads_as_the_clean_one(read, content):
    data = read(content)
    assert (data.features, data.X.tolist(), data.y.tolist()) == (("größe", "b"), X, Y)
    assert data.rows.tolist() == [1, 2, 3]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,y\n1,2\n\n,3\n", r"missing in row 2 \(line 4\), column 'a'.*--drop-missing"),
        ("a,y\n1,2\n3\n", r"missing in row 2 \(line 3\), column 'y'"),
        ("a,y\n1,2\nten,3\n", r"'ten' in row 2 \(line 3\), column 'a', is not a number.*--ignore"),
        ("a,y\n1,2\n1_0,3\n", "'1_0' in row 2"),
        ("a,y\n1,2\n2,x\n3,4\n", "'x' in row 2.*column 'y'"),
        ("a,y\n1,20 kg\n2,30 kg\n", "'20 kg' in row 1"),
        ("a,y\n1,5,2\n3,5,4\n", "Line 2 has 3 cells.*decimal comma"),
        ("a,y\n1,2\n1e999,3\n", "row 2.*column 'a', is infinite"),
        ("a,y\n1,5,2\n3,4\n", "Line 2 has 3 cells.*decimal comma"),
        ("a,y\n1,200,5\n2,350,7\n", "ambiguous: '1,200' on line 2.*thousands separator"),
        ("a,y\n$1,200,5\n$7,350,7\n", r"ambiguous: '\$1,200' on line 2"),
        ('n,a,y\n"p, q",5,-1,200.50\n"r, s",1,350,7\n', "ambiguous: '-1,200.50' on line 2"),
        ("a,y\n950,5\n1,350,7\n", "Line 3 has 3 cells.*thousands separator"),
        ("a,y,b\n950,5,1\n1,350,7,\n", "Line 3 has 4 cells.*thousands separator"),
        ("a;y\n1,234;2\n3;4\n", "'1,234' on line 2, column 'a', is ambiguous.*--decimal"),
        ("a;y\n1.234;2\n3;4\n", "'1.234'.*ambiguous"),
        ("a;y\n1,5;2\n3.5;4\n", "'3.5' in row 2.*decimal comma that '1,5' on line 2"),
        (",a,y\n0,1,2\n0,3,4\n", 'Column 1 has no name.*--ignore "column 1"'),
        ("a,a,y\n0,1,2\n1,3,4\n", "Columns 1 and 2 are both called 'a'"),
        ("a,yy\n1,2\n3,4\n", "no column 'y'.*Did you mean 'yy'"),
        ("1,2\n3,4\n", "no header"),
        ("1,2\na,y\n3,4\n5,6\n", "Line 1 holds numbers"),
        ('y,a\n1,"2\n3,4\n5,6\n', "Line 2 opens a quotation mark"),
        ("y\n1\n3\n", "only one column"),
        ("y,\n1,\n2,\n", "no feature"),
        ("a,y\n1,2\n", "At least 2"),
        ("a\ty\n2.820\t1\n950\t2\n", "'2.820' on line 2, column 'a', is ambiguous"),
        ("a,y\n1,AA\n2,Aa\n3,aa\n", "'AA' and 'Aa'.*ambiguous.*--keep-case"),
        ("a b y\n1 2 3\n4 5\n6 7 8\n", "Line 3 has 2 cells.*Write NA"),
        ("gene,s1,s2\na,1,2\ny,3,4\n", "features seem to be in rows"),
        (",s1,s2,s3\ny,ill,well,ill\na,1,2,3\n", "features seem to be in rows"),
        ("g,s,t\n" + "".join(f"{g},1,2\n" for g in "aabcdefy"), "seem to be in rows"),
        ("y,1,2\na,3,4\nb,5,6\n", "features seem to be in rows"),
        ("g,s,t\n" + "".join(f"g{i},1,2\n" for i in range(200)) + "y,3,4", "seem to be in rows"),
        ("1 1:2 2:3\n0 2:1 1:4\n", "as libsvm.*sorted"),
        ("1 1:2 900000000:3\n0 2:1\n", "libsvm file of 2 by 900,000,001 is past the limit"),
        ("@relation t\n@attribute a real\n@attribute y real\n@data\n1,2\n3\n", "as ARFF.*line 6"),
        ("", "empty"),
        (b"PK\x03\x04...", "spreadsheet"),
        ("a,y\n1,2\n".encode("utf-16") + b"\x00", "damaged"),
    ],
)
def test_a_fault_is_named(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_thousands_are_read_once_the_decimal_mark_is_known(read):
    assert read("a;y\n1,234;2\n3;4\n", decimal="comma").X[0, 0] == 1.234
    assert read("a;y\n1,234;2\n3;4\n", decimal="point").X[0, 0] == 1234
    data = read("a;y\n1.234;2\n1.000,5;4\n")
    assert data.X[:, 0].tolist() == [1234, 1000.5]
    assert data.notes == ("Read '1.234' in row 1 (line 2) as 1234.",)


@pytest.mark.parametrize(
    "content",
    [
        '"a","y"\n"1",200,5\n"2",34,172\n',
        '"a","y"\r\n\r\n"p",200,5\r\n"q",34,172\r\n',
        "a,y\np,200,5\nq,34,172\n",
        "a y\n1 200 5\n2 34 172\n",
        ",a,y\n1,200,5\n2,34,172\n",
        "a,y\n200,5,\n34,172,\n",
    ],
)
def test_row_names_and_trailing_commas_are_no_split_numbers(read, content):
    data = read(content)
    assert (data.X.tolist(), data.y.tolist()) == ([[200], [34]], [5, 172])


@pytest.mark.parametrize("target", ["a", "y"])
@pytest.mark.parametrize("bare", ["30", "0.3", "-1"])
def test_percentages_beside_bare_numbers_are_ambiguous(tmp_path, bare, target):
    frame = pd.DataFrame({"a": [0, "25%", float(bare)], "y": [1, 5, 2]})
    frame.to_excel(tmp_path / "d.xlsx", index=False)
    frame.to_csv(tmp_path / "d.csv", index=False)
    for data in (frame, tmp_path / "d.xlsx", tmp_path / "d.csv"):
        with pytest.raises(InputError, match=f"'a' has 25% in row 2.* bare {bare} in row 3"):
            load_data(data, target)


def test_zero_needs_no_percent_sign(read):
    data = read("a,b,y\n0,0%,1\n25%,30,5\nNA,2,2\n", drop_missing=True)
    assert data.X.tolist() == [[0, 0], [0.25, 30]]


def test_dropping_is_reported_and_keeps_row_numbers(read):
    data = read("id,a,y\np,1,2\nq,NA,3\nr,4,5\n", ignore=["ID"], drop_missing=True)
    assert (data.rows.tolist(), data.y.tolist()) == ([1, 3], [2, 5])
    assert data.notes == ("Ignored: id.", "Dropped 1 row with missing values: 2.")


def test_a_total_is_not_taken_for_a_sample(read):
    with pytest.raises(InputError, match="'Total' in row 3"):
        read("id,a,y\np,1,2\nq,2,3\nTotal,3,5\n", ignore="id")


def test_labels_may_be_words(read):
    data = read("a,y\n1,yes\n2, no\n3,YES\n")
    assert (data.classes, data.y.tolist()) == (("no", "yes"), [1, 0, 1])


def test_truth_values_signs_and_short_utf_8(read):
    data = read("a,b,y\nTrue,FALSE,+\nfalse,TRUE,-\n")
    assert (data.X.tolist(), data.classes, data.y.tolist()) == (
        [[1, 0], [0, 1]],
        ("-", "+"),
        [1, 0],
    )
    assert read("a,b,y\n1.5,−2,3\n4,0.25,6\n").X[0, 1] == -2
    assert read("# y,# of rooms\n1,2\n3,4\n").features == ("# of rooms",)


def test_what_is_ambiguous_is_read_as_told(read):
    assert read("a,y\n1,AA\n2,Aa\n3,aa\n", keep_case=True).classes == ("AA", "Aa", "aa")
    assert read("a\ty\n2.820\t1\n950\t2\n", decimal="comma").X.tolist() == [[2820], [950]]
    assert read("a\ty\n2.820\t1\n12.500\t2\n").X.tolist() == [[2.82], [12.5]]


def numbered(name, numbers):
    rows = (f"{number},{place * 7 % 5},{place**2}" for place, number in enumerate(numbers))
    return "\n".join([f"{name},a,y", *rows])


@pytest.mark.parametrize("name", ["row_names", "Unnamed: 0", "rownames", "ID", "index", ""])
def test_a_column_named_as_an_index_names_the_rows(read, name):
    content, column = numbered(name, range(1, 11)), name or "column 1"
    data = read(content)
    assert (data.features, data.ids[:2]) == (("a",), ("1", "2"))
    assert "--keep" in data.notes[0] and read(content, keep=column).features == (column, "a")
    frame = load_data(pd.read_csv(io.StringIO(content)), "y")
    assert (frame.features, frame.ids[:2]) == (("a",), (1, 2))


@pytest.mark.parametrize(
    "numbers",
    [
        range(10),
        range(1990, 2000),
        range(9, 0, -1),
        [3, 1, 2, 8, 4, 7, 6, 5],
        [1, 2, 3, 5, 6, 7, 9, 10],
    ],
    ids=str,
)
def test_any_other_counter_is_ambiguous(read, numbers):
    content = numbered("No", numbers)
    for load in (lambda: read(content), lambda: load_data(pd.read_csv(io.StringIO(content)), "y")):
        with pytest.raises(InputError, match=r"'No' only counts the rows.*--id No.*--keep No"):
            load()
    assert read(content, id="No").features == ("a",)
    assert read(content, keep="no").X[:, 0].tolist() == list(numbers)


@pytest.mark.parametrize(
    ("name", "numbers"),
    [("dose", range(0, 100, 10)), ("index", np.arange(10) + 0.5), ("index", [1, 2] * 5)],
)
def test_a_measurement_is_no_counter(read, name, numbers):
    assert read(numbered(name, numbers)).features == (name, "a")


SAMPLES = pd.DataFrame(np.random.default_rng(0).normal(5, 2, (12, 3)).round(2), columns=list("aby"))


@pytest.mark.parametrize("at", [0, 12])
@pytest.mark.parametrize("summary", ["sum", "mean"])
def test_a_row_of_sums_or_means_is_no_sample(read, summary, at):
    row = SAMPLES.agg([summary]).round(2)
    frame = pd.concat([SAMPLES[:at], row, SAMPLES[at:]], ignore_index=True)
    for load in (lambda: read(frame.to_csv(index=False)), lambda: load_data(frame, "y")):
        with pytest.raises(InputError, match=f"row {at + 1}.* are the sums or the means"):
            load()


@pytest.mark.parametrize("option", ["id", "ignore", "encode", "groups"])
def test_a_labelled_summary_is_found_in_any_column(read, option):
    frame = SAMPLES.assign(name=[*"pqrstuvwxyz", "Median"])
    with pytest.raises(InputError, match=r"'Median' in row 12 \(line 13\) marks a summary"):
        read(frame.to_csv(index=False), **{option: "name"})


def test_a_category_or_a_centre_point_is_no_summary(read):
    rated = SAMPLES.assign(rating=["Good", "Poor", "Average"] * 4).to_csv(index=False)
    assert len(read(rated, encode="rating").y) == len(read(rated, ignore="rating").y) == 12
    corners = [*itertools.product([1, 3], repeat=3), (2, 2, 2)]
    assert len(load_data(corners, SAMPLES.y[:9]).y) == 9


def test_one_message_names_every_fault(read):
    rows = [f"{i},{'uv'[i % 2]},{'st'[i % 2]},{i**2},{i**3}" for i in range(1, 11)]
    rows[2], rows[4], rows[6] = "3,u,s,ten,1", "5,u,s,1,NA", "7,u,s,1,2,3"
    with pytest.raises(InputError) as caught:
        read("\n".join(["No,p,q,a,y", *rows]), ignore="typo")
    parts = ["'p' (rows 1,", "'q' (rows 1,", "'ten' in row 3", "missing in row 5", "Line 8 has 6"]
    assert all(part in str(caught.value) for part in [*parts, "'No' only counts", "'typo'"])
    frame = pd.DataFrame({"p": list("uv"), "q": list("st"), "a": [1, np.inf], "y": [None, 1]})
    with pytest.raises(InputError, match=r"(?s)'p' \(rows.*'q' \(rows.*infinite.*missing"):
        load_data(frame, "y")


def test_libsvm_features_go_by_their_numbers(read):
    data = read("# a trial\n-1\n+1 1:0.5 3:2 # good\n-1 qid:4 2:7\n")
    assert (data.features, data.y.tolist(), data.ids) == (("1", "2", "3"), [-1, 1, -1], None)
    assert data.X.tolist() == [[0, 0, 0], [0.5, 0, 2], [0, 7, 0]]
    assert read(bz2.compress(b"1 0:4 1:5\n2 1:6\n")).features == ("0", "1")


def test_arff_keeps_its_declared_types(read):
    content = """@relation t
@attribute name string
@attribute seen date "yyyy-MM-dd"
@attribute 'the kind' {1,2,3}
@attribute on {FALSE,TRUE}
@attribute y {ill,'very well'}
@data
'a b',2020-01-02,1,FALSE,ill
c,2020-01-03,3,TRUE,'very well'
d,?,2,?,ill
"""
    options = {"id": "name", "ignore": "seen", "drop_missing": True}
    with pytest.raises(InputError, match=r"'the kind' is declared to hold categories.*--encode"):
        read(content, **options)
    data = read(content, encode="the kind", **options)
    assert (data.features, data.ids) == (("on", "the kind_1", "the kind_3"), ("a b", "c"))
    assert (data.X.tolist(), data.classes) == ([[0, 1, 0], [1, 0, 1]], ("ill", "very well"))
    assert read(content, keep="the kind", **options).X.tolist() == [[1, 0], [3, 1]]


def test_a_file_without_a_header_is_read_by_place(read):
    content = '18.0   1   307.0\t"big car"\n15.0   4   ?\t"small car"\n16.0   6   350.\t"van"\n'
    for target in ("mpg", "1"):
        with pytest.raises(InputError, match=r'no header.*--target "column 1"'):
            read(content, target)
    data = read(content, "column 1", id="column 4", drop_missing=True)
    assert (data.X.tolist(), data.y.tolist()) == ([[1, 307], [6, 350]], [18, 16])
    assert data.ids == ("big car", "van")
    assert read("1,,3,\n4,5,6,\n7,8,2,\n", "column 3", drop_missing=True).y.tolist() == [6, 2]


def test_spaces_inside_cells_do_not_separate(read):
    data = read("the car\tnet weight\ty\nford 2\t1 234\t3\nvw golf\t2 000\t4\n", id="the car")
    assert (data.features, data.X.tolist()) == (("net weight",), [[1234], [2000]])


@pytest.mark.parametrize("height", [3, 3000])
@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        *(("cp1251", names) for names in ("возраст вес", "цена b", "Рост Площадь")),
        *(("gbk", names) for names in ("年龄 体重", "价格 b")),
        *(("cp1252", names) for names in ("año città", "é £", "päivä m²", "Größe €", "ação Ø")),
    ],
)
def test_a_header_in_a_legacy_encoding(read, encoding, names, height):
    rows = "".join(f"{i % 7}.5,{i % 5},{i % 3}.25\n" for i in range(height))
    data = read(f"{names.replace(' ', ',')},y\n{rows}".encode(encoding))
    assert data.features == tuple(names.split()) and "--encoding" in data.notes[0]


def test_an_encoding_may_be_named(read):
    content = "płeć,y\n1,2\n3,4\n".encode("cp1250")
    assert read(content, encoding="cp1250").features == ("płeć",)
    for name, message in (("utf-8", "no text in utf-8"), ("hex", "no encoding 'hex'")):
        with pytest.raises(InputError, match=message):
            read(content, encoding=name)


def test_a_number_in_a_workbook_keeps_its_value(tmp_path):
    def load(typed, **options):
        frame = pd.DataFrame({"a": [1.125, 2e-7], "b": [typed, "3"], "y": [1, 2.375]})
        frame.to_excel(tmp_path / "d.xlsx", index=False)
        data = load_data(tmp_path / "d.xlsx", "y", **options)
        assert (data.X[:, 0].tolist(), data.y.tolist()) == ([1.125, 2e-7], [1, 2.375])
        return data.X[0, 1]

    assert load("2,5") == load("2,5", decimal="comma") == load("2.5") == 2.5
    assert (load("1,250", decimal="comma"), load("1,250", decimal="point")) == (1.25, 1250)
    with pytest.raises(InputError, match="'1,250' is ambiguous"):
        load("1,250")


def test_a_column_is_encoded_as_by_pandas(read):
    frame = pd.DataFrame({"kind": list("mfmx"), "a": [1, 2, 3, 5], "y": [4, 5, 7, 1]})
    expected = pd.get_dummies(frame.drop(columns="y"))
    for data in (
        read(frame.to_csv(index=False), encode="kind"),
        read_data(frame, "y", Reading(encode="kind")),
    ):
        assert (data.features, data.X.tolist()) == (
            tuple(expected),
            expected.astype(float).values.tolist(),
        )
    with pytest.raises(InputError, match="--encode"):
        read(frame.to_csv(index=False))


def test_a_workbook_and_parquet_read_as_the_clean_file(tmp_path):
    frame = pd.DataFrame(X, columns=["größe", "b"]).assign(y=Y)
    frame.to_parquet(tmp_path / "d.parquet")
    frame.to_feather(tmp_path / "d.feather")
    (tmp_path / "parts").mkdir()
    for place, part in enumerate((frame[:2], frame[2:])):
        part.to_parquet(tmp_path / "parts" / f"{place}.parquet", index=False)
    with pd.ExcelWriter(tmp_path / "d.xlsx") as book:
        (2 * frame).to_excel(book, sheet_name="old", index=False)
        book.sheets["old"].sheet_state = "hidden"
        pd.DataFrame({"about": ["a trial"]}).to_excel(book, sheet_name="cover")
        frame.to_excel(book, sheet_name="table", index=False, startrow=2)
    with pytest.raises(InputError, match=r"In the sheet 'table'.*no column 'c'"):
        load_data(tmp_path / "d.xlsx", "y", ignore="c")
    for name in ("d.parquet", "d.xlsx", "d.feather", "parts"):
        data = load_data(tmp_path / name, "y")
        assert (data.features, data.X.tolist(), data.y.tolist()) == (("größe", "b"), X, Y)


def test_what_unpacks_or_densifies_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(dataset, "MOST_CELLS", 100)
    with pytest.raises(InputError, match="past the limit"):
        read(gzip.compress(b"a,y\n" + b"1,2\n" * 50))
    with pytest.raises(InputError, match="sparse matrix of 11 by 11 is past the limit"):
        load_data(sparse.eye(11), np.ones(11))


def test_a_class_called_like_the_target_is_no_header(read):
    data = read(",a,spam\n0,5,ham\n1,6,spam\n2,7,ham\n", "spam", ignore="column 1")
    assert (data.X.tolist(), data.y.tolist()) == ([[5], [6], [7]], [0, 1, 0])


def test_labels_in_the_first_column_are_no_features_in_rows(read):
    assert read("Trial 7, final\ny,a\nno,1\nyes,2\n").classes == ("no", "yes")
    assert read("y,400,410\nno,1,2\nyes,2,5\nno,3,1\nyes,7,1\n").features == ("400", "410")


def test_an_exact_name_wins_over_another_letter_case(read):
    assert read("Y,y\n1,2\n3,4\n").y.tolist() == [2, 4]


def test_one_number_is_one_category(read):
    assert read("k,y\n1,2\n1.0,3\n2.5,4\n", encode="k").features == ("k_1", "k_2.5")


def test_a_hint_in_python_names_the_argument(read):
    is_command_line.set(False)
    with pytest.raises(InputError, match="with drop_missing=True, or the column with ignore="):
        read("a,y\n1,2\n,3\n")


def test_a_pipe_is_read(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[CLEAN.encode()], daemon=True).start()
    assert load_data(pipe, "y").X.tolist() == X


@pytest.mark.parametrize("row", ["1.5,2.5\n", "1,5;2,5\r\n", "1\t2\r"])
def test_the_limit_counts_cells_and_not_decimal_commas(read, monkeypatch, row):
    monkeypatch.setattr(dataset, "MOST_CELLS", 100)
    header = "a" + next(mark for mark in ";\t," if mark in row) + "y" + row[-1]
    assert len(read(header + row * 49).y) == 49
    with pytest.raises(InputError, match="past the limit"):
        read(header + row * 50)


@pytest.mark.sweep
def test_fifty_million_cells_are_refused(run, tmp_path):
    path = tmp_path / "large.csv"
    path.write_bytes(b"a,y\n" + b"1,2\n" * 25_000_001)
    result = run("audit", "lasso", "--data", path, "--target", "y")
    path.unlink()
    assert result.returncode == 2 and "50 million cells" in result.stderr


def test_frames_and_arrays():
    frame = pd.DataFrame({"id": list("pqr"), "a": [1, 2, 3], "y": ["no", "yes", "no"]})
    data = load_data(frame, "Y", ignore="id")
    assert (data.features, data.X.tolist(), data.y.tolist()) == (("a",), [[1], [2], [3]], [0, 1, 0])
    assert load_data(frame[["a"]], frame["y"]).classes == ("no", "yes")
    assert load_data(X, Y).features == ("x1", "x2")
    assert load_data(X, np.ones((3, 2))).y.shape == (3, 2)


@pytest.mark.parametrize(
    ("data", "target", "message"),
    [
        (pd.DataFrame({"a": pd.array([1, None], "Int64"), "y": [1, 2]}), "y", "missing in row 2"),
        (pd.DataFrame({"a": ["p", "q"], "y": [1, 2]}), "y", "'p' in row 1, column 'a'"),
        (pd.DataFrame({"a": ["1_2", "3"], "y": [1, 2]}), "y", "'1_2' in row 1"),
        (pd.DataFrame({"a": [[1, 2], [3, 4]], "y": [1, 2]}), "y", "'a' holds lists"),
        (np.ma.masked_equal([[1], [2]], 2), [1, 2], "missing in row 2"),
        (X, [1, 2], "one label a row"),
        ([[1, 2], [3]], [1, 2], "equal length"),
        ([1, 2], [1, 2], "must be a table"),
        (X, None, "--target"),
        ("no such file.csv", "y", "no data file"),
    ],
)
def test_bad_arrays_are_named(data, target, message):
    with pytest.raises(InputError, match=message):
        load_data(data, target)


def test_fuzzed_files_are_read_exactly_or_refused(tmp_path):
    cases = (run_case(seed, tmp_path / "data.csv") for seed in range(300))
    outcomes = Counter(outcome for case in cases for outcome in case)
    assert outcomes["read exactly"] > 270
    assert outcomes["damaged, read"] and outcomes["damaged, refused"]
