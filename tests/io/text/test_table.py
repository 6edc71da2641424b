import numpy as np
import pytest

from leadline import LeadlineError
from leadline.io.text.table import read_table

EXPECTED = ("file", "x", "heading")


def table_of(tmp_path, text):
    (tmp_path / "table.csv").write_text(text)
    return read_table(tmp_path / "table.csv", EXPECTED)


@pytest.mark.parametrize(
    "text",
    [
        "file,x,heading\nquay 1.xyz,1.5,90\nb.xyz,-2,45.5\n",
        "Berth 4;;\n\nHeading (deg);X_m;FILE\n90;1,5;quay 1.xyz\n;;\n45,5;-2;b.xyz\n",
        '# stations\nfile  x  heading\n"quay 1.xyz"  1.5  90\nb.xyz  -2  45.5',
        'file,note,x,heading\nquay 1.xyz,"two\nlines",1.5,90\nb.xyz,,-2,45.5\n',
    ],
)
def test_columns_are_found_by_name_however_the_table_was_saved(tmp_path, text):
    table = table_of(tmp_path, text)
    assert table.texts(table.column("file")) == ["quay 1.xyz", "b.xyz"]
    assert table.numbers(table.column("easting", "x")).tolist() == [1.5, -2]
    assert table.numbers(table.column("heading")).tolist() == [90, 45.5]


def test_a_header_alone_is_an_empty_table(tmp_path):
    table = table_of(tmp_path, "file;x;heading\n")
    assert (len(table), table.find("heading"), table.find("roll")) == (0, 2, None)


def test_a_bad_cell_is_named_by_line_and_column(tmp_path):
    table = table_of(tmp_path, "title\nfile,x,heading\na,1,2\nb,,NE\nc,3,4\n")
    assert np.isnan(table.numbers(1, allow_empty=True)[1])
    with pytest.raises(LeadlineError, match="line 4 has 'NE' in column 'heading'"):
        table.numbers(2, allow_empty=True)
    with pytest.raises(LeadlineError, match="no column named 'roll'"):
        table.column("roll")
