"""CSV and JSON files in Windows-1252 are told from UTF-8, wherever their first accent lies."""

import pytest

LINES = {"csv": "1,{}\n", "jsonl": '{{"id": 1, "note": "{}"}}\n'}


@pytest.fixture(params=LINES)
def save(request, tmp_path):
    """`save((note, count, encoding), ...)` writes such runs of rows, and gives the file's name."""

    def write(*runs):
        header = b"id,note\n" if request.param == "csv" else b""
        lines = (LINES[request.param].format(note).encode(encoding) * count for note, count, encoding in runs)
        (tmp_path / f"t.{request.param}").write_bytes(header + b"".join(lines))
        return f"t.{request.param}"

    return write


@pytest.mark.parametrize("plain_rows", [0, 200000])
@pytest.mark.parametrize("note", ["„Gruß“", "CAFÉ®", "«\xa0café\xa0»", "5 €"])
def test_windows_1252_is_read_with_a_notice(save, run_skua, note, plain_rows):
    name = save(("plain", plain_rows, "ascii"), (note, 1, "cp1252"), ("Müller", 1, "cp1252"))
    done = run_skua("--format", "csv", "-c", f"SELECT note FROM '{name}' WHERE note <> 'plain'")
    assert done.stdout.splitlines() == ["note", note, "Müller"]
    assert done.stderr.count("read as windows-1252") == 1


@pytest.mark.parametrize("gap", [0, 200000])
@pytest.mark.parametrize("encodings", [("utf-8", "cp1252"), ("cp1252", "utf-8")])
def test_two_encodings_in_one_file_are_refused(save, connect, encodings, gap):
    first, second = (("Müller", 1, encoding) for encoding in encodings)
    name = save(("plain", 200000, "ascii"), first, ("plain", gap, "ascii"), second)
    for threads in (1, 4):
        assert "not valid UTF-8" in connect(threads=threads).error(f"SELECT max(note) FROM '{name}'").message


def test_a_stated_encoding_is_not_second_guessed(save, skua):
    name = save(("plain", 200000, "ascii"), ("Müller", 1, "cp1252"))
    reader = "read_csv" if name.endswith("csv") else "read_json"
    assert "byte 0xFC" in skua.error(f"SELECT max(note) FROM {reader}('{name}', encoding => 'utf-8')").message
