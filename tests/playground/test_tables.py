"""Giving the page a table, and finding one's way in it."""

import io
from datetime import date

from openpyxl import Workbook
from playwright.sync_api import expect

from escalate._service.playground.showing import MOST_ROWS
from tests.playground.browsing import SAMPLE_RESULTS


def test_dropped_files_go_through_the_readers(ground):
    book, file = Workbook(), io.BytesIO()
    for row in ["Unit Price", "due"], [2.5, date(2026, 1, 31)], [4, date(2026, 2, 1)]:
        book.active.append(row)
    book.save(file)
    ground.drop("prices.xlsx", file.getvalue())
    ground.write("=due + {Unit Price}*2")
    expect(ground.results).to_have_text(["2026-02-05", "2026-02-09"])

    ground.drop("days.csv", b"due,n\n01/02/2026,1\n03/04/2026,2\n")
    ground.write("month(due)")
    expect(ground.problems).to_contain_text(["days.csv, row 2"])
    expect(ground.tier).to_have_text("Stopped")
    ground.button("Set --dates").click()
    expect(ground.page.get_by_label("Date order")).to_be_focused()
    ground.set_option("Date order", "dmy")
    expect(ground.results).to_have_text(["2", "4"])

    ground.drop("scan.pdf", b"%PDF-1.7")
    expect(ground.refusal).to_contain_text("scan.pdf is a PDF")
    expect(ground.results).to_have_text(["2", "4"])

    ground.drop("inches.tsv", b'due\tn\n"3 wide\t1\n')
    ground.button("Set --quotes").click()
    ground.set_option("Quotes", "none")
    ground.write("due")
    expect(ground.results).to_have_text(['"3 wide'])
    expect(ground.refusal).to_be_empty()
    ground.expect_refusals(422)


def test_a_stray_cell_fails_its_row_unless_it_is_caught(ground):
    ground.drop("stray.csv", b"due,n\n2026-01-01,#REF!\n" + b"2026-01-01,1\n" * 30)
    ground.write("n + 1")
    expect(ground.results.nth(1)).to_have_text("2")
    expect(ground.results.first).to_contain_text("“#REF!” in column “n”")
    ground.write("=IFERROR(n, -1)")
    expect(ground.results.first).to_have_text("-1")
    expect(ground.explanation.locator(".outcome").first).to_have_text("-1")


def test_cells_are_pasted_as_excel_writes_them(ground):
    ground.press_paste('Name\tNote\tQty\r\nLee, Ann\t"two\nlines, and ""quotes"""\t1,200\r\nBob\t3" wide\t2.5\r\n')
    ground.write("[Name, Note, Qty]")
    expect(ground.results).to_have_text(
        [r'["Lee, Ann", "two\nlines, and \"quotes\"", 1200]', r'["Bob", "3\" wide", 2.5]']
    )


def test_one_pasted_column_is_not_split_at_its_commas(ground):
    ground.write("Name")
    ground.press_paste("Name\r\nLee, Ann\r\nSmith, Bob\r\n")
    expect(ground.results).to_have_text(["Lee, Ann", "Smith, Bob"])
    ground.paste('Name\n"one,\ntwo"\nx;y\n')
    expect(ground.results).to_have_text(["one, two", "x;y"])
    ground.paste("Name,Age\nLee,3\n")
    expect(ground.results).to_have_text(["Lee"])
    ground.paste('[\n{"Name": "Ann"}\n]')
    expect(ground.results).to_have_text(["Ann"])


def test_a_pasted_title_is_passed_over_and_one_column_can_be_split(ground):
    ground.write("a + b")
    ground.paste("Survey 2026\n\na,b\n1,2\n3,4")
    expect(ground.results).to_have_text(["3", "7"])
    ground.paste("Name\nLee, Ann\nSmith, Bob")
    expect(ground.notes).to_contain_text("set Format")
    ground.button("Set --format").click()
    expect(ground.page.get_by_label("Format --format")).to_be_focused()


def test_the_table_on_show_gets_its_options_back_after_a_refusal(ground):
    ground.drop("days.csv", b"due\n01/02/2026\n03/04/2026\n")
    expect(ground.caption).to_have_text("days.csv, 2 rows")
    ground.set_option("Date order", "dmy")
    ground.write("month(due)")
    expect(ground.results).to_have_text(["2", "4"])
    ground.drop("scan.pdf", b"%PDF-1.7")
    ground.button("Keep days.csv").click()
    expect(ground.page.get_by_label("Date order")).to_have_value("dmy")
    ground.set_option("Date order", "mdy")
    expect(ground.results).to_have_text(["1", "3"])
    ground.expect_refusals(422)


def test_a_stray_paste_keeps_the_table_or_can_be_undone(ground):
    ground.press_paste("=price*qty")
    expect(ground.refusal).to_contain_text("the table stays")
    expect(ground.results).to_have_text(SAMPLE_RESULTS)

    ground.drop("own.csv", b"n,m\n007,1\n")
    expect(ground.caption).to_have_text("own.csv, 1 row")
    ground.set_option("Text columns", "m")
    ground.write("[m]")
    expect(ground.results).to_have_text(['["1"]'])
    ground.press_paste("a = price\na * 2")
    expect(ground.page.get_by_role("dialog").get_by_role("textbox")).to_have_value("a = price\na * 2")
    expect(ground.caption).to_have_text("own.csv, 1 row")
    ground.button("Load table").click()
    expect(ground.notice).to_contain_text("pasted.tsv has replaced own.csv")
    ground.page.reload()
    ground.button("Undo").click()
    expect(ground.results).to_have_text(['["1"]'])


def test_totals_and_failures_reach_past_the_rows_on_show(ground):
    cells = ["" if n in (300, 900) else n for n in range(2, 1002)]
    ground.drop("long.csv", ("id,n\n" + "".join(f"x,{cell}\n" for cell in cells)).encode())
    ground.write("n * 2")
    ground.add("total", "all", "=SUM(n)")
    expect(ground.line("total", "all").locator("output")).to_have_text(f"= {sum(filter(None, cells))}")
    assert ground.all_results() == [str(cell * 2) for cell in [*cells[:MOST_ROWS], ""]]
    expect(ground.page.locator("#failures")).to_contain_text("2 rows: 300, 900: cannot use * on a blank and")
    for number in 300, 900, 300:
        ground.button("Next failed row").click()
        expect(ground.button(f"Explain row {number}")).to_be_in_viewport()
        expect(ground.explanation).to_contain_text(f"result, row {number}")
        expect(ground.explanation.locator(".message")).to_contain_text("a blank")
    ground.button("Explain row 300").focus()
    for key, number in ("Home", 2), ("PageDown", 12), ("End", 900), ("ArrowUp", MOST_ROWS + 1):
        ground.page.keyboard.press(key)
        expect(ground.button(f"Explain row {number}")).to_be_focused()
        expect(ground.button(f"Explain row {number}")).to_be_in_viewport()


def test_on_a_phone_the_reading_options_stay_folded(ground):
    ground.page.set_viewport_size({"width": 360, "height": 740})
    ground.drop("titled.csv", b"Sales\n\nn,m\n1,2\n")
    ground.write("n")
    expect(ground.results).to_have_text(["1"])
    expect(ground.notes).to_contain_text("--header-row")
    expect(ground.page.get_by_label("Date order")).to_be_hidden()
    ground.page.locator("#rows-title").evaluate("each => each.scrollIntoView()")
    expect(ground.results.first).to_be_in_viewport(ratio=0.99)
