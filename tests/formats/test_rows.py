import pytest

from shapecorr import InputError
from shapecorr.formats.tables.rows import Table


@pytest.mark.parametrize(
    ("text", "last_row"),
    [
        ("0,5;1,5", ["0,5", "1,5"]),
        ("0,5 1,5 ", ["0,5", "1,5"]),
        ("1, 2, 3", ["1", "2", "3"]),
        ("node 1,node 2", ["node 1", "node 2"]),
        ("Smith, J;Doe, K", ["Smith, J", "Doe, K"]),
        ('"a;b","c;d"', ["a;b", "c;d"]),
        ("My skull\nin mm\na,1,2,3", ["a", "1", "2", "3"]),
        ("label,x,note\na,1,worn; see b", ["a", "1", "worn; see b"]),
        ("# a long comment\n" * 99 + "1|2", ["1", "2"]),
        ("sep=;\n1,2", ["1,2"]),
        ('1,"two\nlines\n"\n3,4', ["3", "4"]),
    ],
)
def test_the_separator_is_told_from_the_rows(text, last_row):
    assert list(Table(text))[-1].cells == last_row


def last_numbers(text):
    table = Table(text)
    return [table.number(row, len(row.cells) - 1) for row in table]


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ('a,"1,250"\nb,"0,5"', [1.25, 0.5]),
        ("1;1,250\n2;12,500", [1.25, 12.5]),
        ("a,\uff11\uff0e\uff15\nb,3", [1.5, 3]),  # full-width
        ("a,1.250\nb,3", [1.25, 3]),
    ],
)
def test_three_decimals_are_no_thousands(text, numbers):
    assert last_numbers(text) == numbers


@pytest.mark.parametrize("text", ['"3"\n"1,200"', "a\t3\nb\t1,200", "a;3\nb;1.200", "3\n1'200"])
def test_what_may_be_a_thousand_is_refused(text):
    with pytest.raises(InputError, match=r"line 2 holds .1.200.*thousands"):
        last_numbers(text)


def test_an_open_quotation_does_not_swallow_the_rows_below():
    with pytest.raises(InputError, match="never closed"):
        list(Table('1,2\n# see,"x\n3,4\n'))
