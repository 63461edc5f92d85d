import csv
import gzip
import io
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from treetrace.model.errors import LimitError, TreetraceError
from treetrace.records.columns import Wanted
from treetrace.records.options import ReadOptions
from treetrace.records.table import open_table


def read(content, names=("age", "annual_premium"), chunk=2**18, suffix=".csv", **options):
    """Each record's cells under the names, or the list of all its cells if it is malformed."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "records" + suffix)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        with open_table(str(path), Wanted(names), ReadOptions(**options), chunk) as table:
            columns = [table.layout.columns[name] for name in names if name in table.layout.columns]
            return [b.malformed or tuple(row[c] for c in columns) for b in table.batches() for row in b.rows()]


@pytest.mark.parametrize("chunk", [3, 2**18])
@pytest.mark.parametrize(
    "text",
    [
        "age,annual_premium\n1,2\n3,4",
        "\ufeffage,annual_premium\r\n1,2\r\n3,4\r\n",
        "age,annual_premium\r1,2\r3,4\r",
        "age;annual_premium;a,b\n1;2;x\n3;4;y,z\n",
        "age\tannual_premium\n1\t2\n3\t4\n",
        "age|annual_premium\n1|2\n3|4\n",
        "sep=:\nage:annual_premium\n1:2\n3:4\n",
        'Report, by age\n"A title that\nruns on",\n\n,\nid,age,annual_premium\n7,1,2\n\n,,\n  \n8,3,4\n\n',
        " AGE ,Annual Premium ($)\n1,2\n3,4\n",
        'age,"Annual\nPremium"\n1,2\n3,4\n',
        "age,Age,annual_premium\n1,0,2\n3,0,4\n",
        '"","age","annual_premium"\n"1",1,2\n"2","3",4\n',
        "age,annual_premium,\n1,2,\n3,4\n",
        "age,annual_premium\n1,2,\n3,4,\n",
        'note,age,annual_premium\n"two\r\n""lines""\n",1,2\n2" pipe,3,4\n',
    ],
)
def test_a_file_as_people_save_it(text, chunk):
    assert read(text, chunk=chunk) == [("1", "2"), ("3", "4")]


def test_a_title_that_is_the_one_features_name():
    assert read("Age,\nid,age\n7,30\n", ["age"]) == [("30",)]


def test_one_column_tells_a_missing_value_from_a_blank_row():
    assert read('age\n1\n\n""\n', ["age"]) == [("1",), ("",)]


def test_a_ragged_row_is_kept_as_malformed():
    assert read("age,annual_premium\n1,2\n3\n4,1,200\n5,1,\n") == [("1", "2"), ["3"], ["4", "1", "200"], ["5", "1", ""]]


def test_empty_cells_are_a_record_where_there_is_no_other_column():
    assert read("age,annual_premium\n,\n\n1,2\n") == [("", ""), ("1", "2")]


def test_one_broken_record_does_not_make_trailing_separators_the_style():
    assert read("age,annual_premium\n1,200,\n3,4\n") == [["1", "200", ""], ("3", "4")]
    assert read("age,annual_premium\n3,4,\n1,200,,\n") == [("3", "4"), ["1", "200", "", ""]]


def test_a_record_is_not_taken_for_the_header():
    with pytest.raises(TreetraceError, match='no column "x"'):
        read("size,shirt\n7,M\n2,X\n3,5\n", ["x"])


def test_one_column_of_decimal_commas():
    assert read("age\n900,25\n", ["age"], decimal=",") == [("900,25",)]


def test_a_record_just_past_the_limit():
    with pytest.raises(LimitError, match="line 3"):
        read("age,annual_premium\n1,2\n1," + "é" * (2**23 + 9) + "\n3,4\n")


def test_options():
    assert read("age years\n1 2\n", delimiter=" ", columns={"annual_premium": "years"}) == [("1", "2")]
    assert read("age\n1\n", absent=("annual_premium",)) == [("1",)]
    assert read("age,annual_premium\né,2\n".encode("utf-16"), encoding="utf-16", chunk=3) == [("é", "2")]
    assert read(gzip.compress(b"age,annual_premium\n1,2\n"), suffix=".csv.gz") == [("1", "2")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"age,anual_premium\n1,2\n", 'no column "annual_premium". The nearest header is "anual_premium"'),
        (b"age,age,annual_premium\n", "doubled"),
        (b"Age,AGE,annual_premium\n", "doubled"),
        (b"age,annual_premium\n1,2\n\xe9,3\n", "line 3: .*--encoding"),
        ("age,annual_premium\n".encode("utf-16"), "line 1: .*--encoding"),
        ("age,annual_premium\n".encode("utf-16-le"), "--encoding"),
        (b'age,annual_premium\n1,2\n"3,4\n5,6\n', "line 3: a quote opens"),
        (b'age,annual_premium\n1,2\n"3,4\n"5",6\n7,8\n', "line 3: a quote opens"),
        (b'age,"annual_premium\n1,2\n', "line 1: a quote opens"),
    ],
)
def test_a_refusal_names_the_place_and_the_cause(content, message):
    with pytest.raises(TreetraceError, match=message):
        read(content)


def test_a_truncated_archive():
    with pytest.raises(TreetraceError, match="whole"):
        read(gzip.compress(b"age,annual_premium\n" + b"1,2\n" * 1000)[:-10], suffix=".gz")


@pytest.mark.parametrize("start", ["", "age,annual_premium\n", 'age,annual_premium\n1,2\n"\n'])
def test_an_endless_record(start):
    with pytest.raises(LimitError, match="16 MB"):
        read(start + "x" * 17 * 2**20)


cells = st.text('ab ,"\n\r_é', max_size=4)


@given(st.lists(st.tuples(cells, cells)), st.integers(1, 40), st.sampled_from([0, 1]))
def test_what_the_csv_module_writes_is_read_back_in_any_chunks(rows, chunk, quoting):
    text = io.StringIO()
    csv.writer(text, quoting=quoting).writerows([("age", "annual_premium"), *rows])
    assert read(text.getvalue(), chunk=chunk) == rows


@given(st.text('a,"\n\r', max_size=30), st.integers(1, 40))
def test_any_text_is_split_as_the_csv_module_does_or_is_refused(body, chunk):
    try:
        records = read("age,annual_premium\n1,2\n" + body, chunk=chunk)
    except TreetraceError as error:
        assert "quote" in str(error)
        with pytest.raises(csv.Error):
            list(csv.reader(io.StringIO(body, newline=""), strict=True))
    else:
        expected = [row for row in csv.reader(io.StringIO(body, newline="")) if any(row) or len(row) == 2]
        assert [list(record) for record in records[1:]] == expected


@given(st.binary(max_size=40), st.sampled_from([b"", b"age,annual_premium\n"]))
def test_any_bytes_raise_only_our_errors(data, header):
    try:
        assert len(read(header + data)) <= len(data)
    except TreetraceError as error:
        assert "records.csv" in str(error)
