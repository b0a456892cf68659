"""Compares the table with the model, and holds its files to Iceberg's rules."""

from collections import Counter

from tests.integration.write_model.values import ALWAYS, NAN, plain


def assert_rows(actual, rows, columns, what):
    found = Counter(tuple(map(plain, row)) for row in actual)
    wanted = Counter(tuple(row.get(column) for column in columns) for row in rows)
    assert found == wanted, f"{what}\nlacks {list(wanted - found)[:5]}\nand has {list(found - wanted)[:5]}"


def check_query(session, source, rows, columns, condition=ALWAYS):
    sql = f"SELECT * FROM {source} AS t WHERE {condition.sql}"
    result = session.execute_one(sql)
    assert result.names == [column.name for column in columns], sql
    assert_rows(result.rows, [row for row in rows if condition.evaluate({"t": row})], columns, sql)


def check_source(sessions, draw, source, rows, columns):
    """Whole, under a filter, and counted, which metadata may answer."""
    condition = draw.condition(columns)
    for session in sessions:
        check_query(session, source, rows, columns)
        check_query(session, source, rows, columns, condition)
    assert sessions[0].value(f"SELECT count(*) FROM {source}") == len(rows), source


def check_lineage(session, snapshot, sequence_number, owners):
    """`owners` has the identity of each row id that the table has given out."""
    sql = f"SELECT {snapshot.columns[0].name}, _row_id, _last_updated_sequence_number FROM t FOR VERSION AS OF "
    found = {key: numbers for key, *numbers in session.rows(f"{sql}{snapshot.id}")}
    parent = snapshot.parent
    untouched = set(parent.rows) if parent else set()
    for row in snapshot.rows:
        row_id, updated_at = found[row.key]
        what = f"row {row.key} of snapshot {snapshot.id}"
        assert row_id is not None, what
        assert owners.setdefault(row_id, row.identity) is row.identity, f"{what} has another row's id, {row_id}"
        earlier = parent.lineage.get(row.identity) if parent else None
        assert not earlier or row_id == earlier[0], f"{what} has lost its id"
        if row not in untouched:
            assert updated_at == sequence_number, what
        else:
            assert updated_at == earlier[1] if earlier else updated_at <= sequence_number, what
        snapshot.lineage[row.identity] = (row_id, updated_at)


def check_summary(session, snapshot):
    listed = "content, record_count, coalesce(content_size_in_bytes, file_size_in_bytes)"
    files = session.rows(f'SELECT {listed} FROM "t$files" FOR VERSION AS OF {snapshot["snapshot-id"]}')
    totals = {
        "total-data-files": sum(content == 0 for content, _, _ in files),
        "total-delete-files": sum(content != 0 for content, _, _ in files),
        "total-records": sum(count for content, count, _ in files if content == 0),
        "total-position-deletes": sum(count for content, count, _ in files if content == 1),
        "total-equality-deletes": 0,
        "total-files-size": sum(size for _, _, size in files),
    }
    assert {name: int(snapshot["summary"][name]) for name in totals} == totals


def check_manifests(stored, snapshot):
    files = stored.live_files(snapshot)
    places = [(file["file_path"], file.get("content_offset")) for file in files]
    assert len(places) == len(set(places)), "a file is listed twice"
    vectors = [file["referenced_data_file"] for file in files if file["file_format"].upper() == "PUFFIN"]
    assert len(vectors) == len(set(vectors)), "a data file has two deletion vectors"
    assert set(vectors) <= {file["file_path"] for file in files}, "a deletion vector outlives its data file"
    for manifest in stored.manifests(snapshot):
        statuses = Counter(entry["status"] for entry in stored.records(manifest["manifest_path"]))
        counts = [manifest[f"{status}_files_count"] for status in ("existing", "added", "deleted")]
        assert counts == [statuses[0], statuses[1], statuses[2]]


def check_files(stored):
    present, reached = stored.present_files(), stored.reached_files()
    assert not reached - present, "files are lost"
    assert not present - reached, "files are left that no snapshot reaches"


def suits_pyiceberg(stored, snapshot):
    """It finds a deletion vector by its partition, and takes no NaN to equal another."""
    (listed,) = (each for each in stored.metadata()["snapshots"] if each["snapshot-id"] == snapshot.id)
    vectors = [file for file in stored.live_files(listed) if file["file_format"].upper() == "PUFFIN"]
    return not any(plain(value) == NAN for file in vectors for value in file["partition"].values())


def check_with_pyiceberg(catalog, snapshot):
    table = catalog.load_table("default.t").scan(snapshot_id=snapshot.id).to_arrow()
    assert table.column_names == [column.name for column in snapshot.columns]
    rows = [row.values() for row in table.to_pylist()]
    assert_rows(rows, snapshot.rows, snapshot.columns, f"PyIceberg at {snapshot.id}")
