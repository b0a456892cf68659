"""What the table should be. Only the ids of its snapshots are taken from the real one."""

from dataclasses import dataclass, field, replace

from tests.integration.write_model.values import Column


@dataclass(frozen=True, eq=False)
class Row:
    """An update makes a new `Row` of the same `identity`."""

    values: dict[int, object]
    identity: object = field(default_factory=object)

    @property
    def key(self):
        return self.values[0]

    def get(self, column):
        return self.values.get(column.field, column.default)

    def updated(self, assignments, rows):
        changes = {column.field: value.evaluate(rows) for column, value in assignments.items()}
        return replace(self, values=self.values | changes)


@dataclass(eq=False)
class Snapshot:
    id: int
    rows: tuple[Row, ...]
    columns: tuple[Column, ...]
    parent: "Snapshot | None"
    has_lineage: bool
    is_checked: bool = False
    lineage: dict[object, tuple[Row, int, int]] = field(default_factory=dict)  # by identity: row id, sequence number


@dataclass
class Model:
    columns: tuple[Column, ...]
    version: int
    partitioning: tuple[tuple[str, int], ...] = ()  # a transform as Iceberg spells it, and a field
    sorted_fields: frozenset[int] = frozenset()
    voided_fields: frozenset[int] = frozenset()  # version 1 keeps them in the spec
    snapshots: dict[int, Snapshot] = field(default_factory=dict)
    branches: dict[str, Snapshot] = field(default_factory=dict)
    tags: dict[str, Snapshot] = field(default_factory=dict)

    def copy(self):
        return replace(self, snapshots=dict(self.snapshots), branches=dict(self.branches), tags=dict(self.tags))

    def column(self, number):
        return next(column for column in self.columns if column.field == number)

    def rows(self, branch):
        return self.branches[branch].rows if branch in self.branches else ()

    def refs(self):
        return self.branches | self.tags

    def ancestors(self, snapshot):
        """From `snapshot` back to the first gap that expiry has left."""
        line = []
        while snapshot and snapshot.id in self.snapshots:
            line.append(snapshot)
            snapshot = snapshot.parent
        return line

    def add_snapshot(self, snapshot_id, branch, rows):
        snapshot = Snapshot(snapshot_id, tuple(rows), self.columns, self.branches.get(branch), self.version >= 3)
        self.snapshots[snapshot_id] = self.branches[branch] = snapshot

    def rebase(self, snapshot):
        """Does to `main` what the snapshot did to its parent."""
        old, new, rows = set(snapshot.parent.rows if snapshot.parent else ()), set(snapshot.rows), self.rows("main")
        assert old - new <= set(rows), "two writers have changed one row"
        kept = [row for row in rows if row in new or row not in old]
        self.add_snapshot(snapshot.id, "main", kept + [row for row in snapshot.rows if row not in old])

    def expire(self, last):
        """Each branch keeps its `last` snapshots."""
        kept = [snapshot for head in self.branches.values() for snapshot in self.ancestors(head)[:last]]
        kept += self.tags.values()
        self.snapshots = {key: snapshot for key, snapshot in self.snapshots.items() if snapshot in kept}
