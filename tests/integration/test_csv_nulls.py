"""Empty rows and empty quotes in CSV files: none is skipped or made NULL in silence, wherever it lies."""

import pytest


@pytest.mark.parametrize("first_null", [0, 1, 25001])
def test_one_column_keeps_its_nulls(connect, run_skua, duck, tmp_path, first_null):
    rows = [(None if i >= first_null and i % 2 == first_null % 2 else i,) for i in range(30000)]
    values = f"SELECT CASE WHEN i < {first_null} OR i % 2 <> {first_null % 2} THEN i END AS v"
    duck.execute(f"COPY ({values} FROM range(30000) t(i)) TO '{tmp_path}/duck.csv'")
    duck.execute(f"COPY ({values} FROM range(30000) t(i)) TO '{tmp_path}/headless.csv' (HEADER false)")
    done = run_skua("--format", "csv", "-c", "SELECT * FROM 'duck.csv'")
    assert "skip_empty_rows" in done.stderr
    (tmp_path / "skua.csv").write_text(done.stdout)
    for name in ("duck", "headless", "skua"):
        assert connect(threads=1).rows(f"SELECT * FROM '{name}.csv'") == rows


@pytest.mark.parametrize("empty", [",,", ",", " , , "])
@pytest.mark.parametrize("place", [0, 1, 25000, 200000])
def test_a_skipped_row_is_told_of_once(run_skua, tmp_path, place, empty):
    lines = ["1,2,3\n"] * 200000
    lines.insert(place, empty + "\n")
    (tmp_path / "t.csv").write_text("".join(lines))
    sql = "SELECT count(*) AS n FROM read_csv('t.csv', header => false{})"
    done = run_skua("--format", "csv", "-c", sql.format(""))
    assert done.stdout.split() == ["n", "200000"]
    assert done.stderr.count("rows without any value are skipped") == 1
    done = run_skua("--format", "csv", "-c", sql.format(", skip_empty_rows => false"))
    assert (done.stdout.split(), done.stderr) == (["n", "200001"], "")


def write_quoted(tmp_path, count, place=None):
    lines = ['"","x"\n'] * count
    if place is not None:
        lines.insert(place, ',"y"\n')
    (tmp_path / "t.csv").write_text('"a","b"\n' + "".join(lines))


@pytest.mark.parametrize("place", [0, 1500, 2000])
def test_a_null_without_quotes_makes_empty_quotes_text(run_skua, tmp_path, place):
    write_quoted(tmp_path, 2000, place)
    done = run_skua("--format", "csv", "-c", "SELECT count(a) AS n FROM 't.csv'")
    assert (done.stdout.split(), done.stderr) == (["n", "2000"], "")


def test_empty_quotes_that_become_null_are_told_of(run_skua, tmp_path):
    (tmp_path / "t.csv").write_text('"a","b"\n' + '"w","x"\n' * 30000 + '"","x"\n')
    done = run_skua("--format", "csv", "-c", "SELECT count(a) AS n FROM 't.csv'")
    assert done.stdout.split() == ["n", "30000"]
    assert "allow_quoted_nulls" in done.stderr


def test_a_late_null_without_quotes_is_an_error(skua, tmp_path):
    write_quoted(tmp_path, 30000, 30000)
    error = skua.error("SELECT count(a) FROM 't.csv'")
    assert 'line 30002, column "a"' in error.message
    assert "allow_quoted_nulls" in error.hint
    for option, count in (("sample_size => -1", 30000), ("allow_quoted_nulls => true", 0)):
        assert skua.value(f"SELECT count(a) FROM read_csv('t.csv', {option})") == count
