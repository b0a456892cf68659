"""CSV and JSON guess DOUBLE for the same numbers: those whose digits it keeps."""

import random
from decimal import Decimal

import pytest

LINES = {"csv": "{}\n", "json": '{{"v": {}}}\n'}


@pytest.fixture(params=LINES)
def source(request, tmp_path):
    """`source(numbers, sample_size)` writes them as the column v, and gives the call that reads it."""

    def write(numbers, sample_size=-1):
        header = "v\n" if request.param == "csv" else ""
        (tmp_path / "t").write_text(header + "".join(map(LINES[request.param].format, numbers)))
        return f"read_{request.param}('t', sample_size => {sample_size})"

    return write


@pytest.mark.parametrize(
    "number",
    [
        "99999999999999.99",
        "-999999999999999.99",
        "12345678901234567.89",
        "9007199254740993.0",
        "1700000000.123456789",
        "0.123456789012345678",
        "0.12345678901234567890123",
        "1.23456789012345678e5",
    ],
)
def test_digits_that_a_double_would_change_are_kept(source, connect, number):
    for reference_mode in (False, True):
        skua = connect(reference_mode=reference_mode)
        assert skua.rows(f"SELECT v FROM {source(['0.5', number])}") == [("0.5",), (number,)]
        late = skua.error(f"SELECT v FROM {source(['0.5', number], 1)}")
        assert "does not fit the guessed type DOUBLE" in late.message


@pytest.mark.parametrize("pattern", ["{!r}", "{:.16g}", "{:.17g}", "{:.18e}", "{:.6f}", "{:.20f}"])
def test_what_programs_print_stays_double(source, connect, pattern):
    chance = random.Random(3)
    values = [chance.uniform(-1, 1) * 10 ** chance.randint(-12, 15) for _ in range(3000)]
    numbers = [pattern.format(value) for value in [*values, 2.0**-44, 1e22]]
    for reference_mode in (False, True):
        result = connect(reference_mode=reference_mode).execute(f"SELECT v FROM {source(numbers, 1500)}")
        assert (result.types, [float(v) for (v,) in result.rows]) == (["DOUBLE"], list(map(float, numbers)))


def test_a_late_amount_is_taken_only_if_it_comes_back(source, skua):
    chance = random.Random(4)
    for _ in range(150):
        places = chance.randint(2, 9)
        number = str(Decimal(chance.randrange(10**15, 10**16) * chance.choice([1, 7]) | 1).scaleb(-places))
        sql = f"SELECT v FROM {source(['0.5', number], 1)}"
        if f"{float(number):.{places}f}" == number:
            assert float(skua.rows(sql)[1][0]) == float(number)
        else:
            assert number in skua.error(sql).message


def test_far_places_need_not_be_the_nearest(source, skua):
    assert skua.rows(f"SELECT v FROM {source(['0.30000000000000007'])}") == [(0.1 + 0.2,)]
