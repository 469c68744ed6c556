"""Quotes, comments, and headers of several rows."""

import openpyxl
import pytest

from escalate._tables.errors import TableError
from escalate._tables.options import Quotes
from tests.cli.command import in_process
from tests.tables.reader import read, saved

BARE = 'sku\tlabel\tqty\nA1\t"Jumbo pack\t3\nA2\tplain\t4\nA3\t12" pan\t5\nA4\tlid\t6\n'


@pytest.mark.parametrize(
    ("content", "quotes", "labels"),
    [
        (BARE, "none", ['"Jumbo pack', "plain", '12" pan', "lid"]),
        ('label,qty\n"Jumbo,3\nlid,4\n', "none", ['"Jumbo', "lid"]),
        (
            'label,qty\n"3\\" wide, green",5\nC:\\temp,1\n"a\\\\",2\n',
            "backslash",
            ['3" wide, green', "C:\\temp", "a\\"],
        ),
        ('label,qty\n"3\\", green",5\n', "backslash", ['3", green']),
    ],
)
def test_the_error_names_the_option_that_reads_the_file(tmp_path, content, quotes, labels):
    path = saved(tmp_path, content)
    with pytest.raises(TableError) as caught:
        read(path)
    assert f"--quotes {quotes}" in caught.value.hint
    assert [row["label"] for row in read(path, quotes=Quotes(quotes))[0]] == labels


def test_quotes_that_swallow_rows_get_a_note(tmp_path):
    assert "looks like 3 rows; if quotes" in read(saved(tmp_path, BARE.replace('" pan', '"')))[1]
    assert not read(saved(tmp_path, 'a,b\n1,"Elm Street, 5\nLeeds"\n'))[1]


def test_comments_are_skipped_on_request_and_rows_keep_their_numbers(tmp_path):
    path = saved(tmp_path, '# nightly; "draft\n#,note\n1,"a\n# kept"\n# 12" rack, gone, too\n#,also\n2,b\n')
    assert read(path, skip_comments=True) == (
        [{"#": 1, "note": "a\n# kept"}, {"#": 2, "note": "b"}],
        "--skip-comments leaves out 3 lines",
    )
    assert "row 6" in in_process("run", path, "--skip-comments", "--where", "=1/({#}-2)>0").stderr


@pytest.mark.parametrize("comment", ["#old", "#old,too", "# one, two", "# one, two, three"])
def test_a_comment_among_the_rows_names_the_option(tmp_path, comment):
    assert "--skip-comments" in in_process("run", saved(tmp_path, f"a,b\n1,2\n{comment}\n3,4\n")).stderr


def test_a_hash_in_data_is_no_comment(tmp_path):
    assert not read(saved(tmp_path, "order,qty\n#1001,2\n#1002,3\n"))[1]


@pytest.mark.parametrize(
    ("header", "rows", "names"),
    [
        (
            ",Spring,,Autumn,\nshop,units,sales,units,sales",
            "1-2",
            "shop,Spring units,Spring sales,Autumn units,Autumn sales",
        ),
        ("shop,,Spring,,total\n,code,units,sales,", "1-2", "shop,code,Spring units,Spring sales,total"),
        ("Title\n,2025,,2026,\n,Q1,,Q1,\nshop,a,b,a,b", "2-4", "shop,2025 Q1 a,2025 Q1 b,2026 Q1 a,2026 Q1 b"),
    ],
)
def test_a_header_of_several_rows(tmp_path, header, rows, names):
    done = in_process("run", saved(tmp_path, f"{header}\nx,1,2,3,4\n"), "--header-row", rows)
    assert done.stdout == f"{names}\nx,1,2,3,4\n"


def test_a_workbooks_merged_cells_say_how_far_a_group_reaches(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "table.xlsx"
    for row in (
        [None, "Spring", None, "Autumn"],
        ["shop", "units", "sales", "units", "sales", "note"],
        ["x", 1, 2, 3, 4, 5],
    ):
        book.active.append(row)
    book.active.merge_cells("B1:C1")
    book.active.merge_cells("D1:E1")
    book.save(path)
    assert "--header-row 1-2" in in_process("run", path).stderr
    done = in_process("run", path, "--header-row", "1-2")
    assert done.stdout == "shop,Spring units,Spring sales,Autumn units,Autumn sales,note\nx,1,2,3,4,5\n"


@pytest.mark.parametrize("rows", ["2-1", "1-", "one", "0-1", "1-9"])
def test_rows_that_cannot_be_a_header_are_refused(tmp_path, rows):
    done = in_process("run", saved(tmp_path, "a,b\n1,2\n"), "--header-row", rows)
    assert done.returncode == 2
    assert "--header-row" in done.stderr
