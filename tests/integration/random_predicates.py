"""Random conditions over random columns, with literals at and beside the values that bound files and pages."""

import re

from tests.integration.random_columns import Boolean, List, Map, Text, either
from tests.support import quote_text

COMPARISONS = ["=", "=", "=", "<>", "<", "<=", ">", ">=", "IS DISTINCT FROM", "IS NOT DISTINCT FROM"]


def dialects(sql):
    """The query for Skua, and for DuckDB."""
    return [re.sub("«([^¦]*)¦([^»]*)»", side, sql) for side in (r"\1", r"\2")]


class PredicateWriter:
    def __init__(self, rng, columns):
        self.rng = rng
        self.parts = [part for column in columns for part in column.parts()]
        self.scalars = [part for part in self.parts if not part.kind.children]
        self.repeated = [part for part in self.parts if isinstance(part.kind, List)]
        self.present = {part.name: [value for value in part.values if value is not None] for part in self.scalars}

    def value(self, column):
        present = self.present[column.name]
        if not present or self.rng.random() < 0.15:
            return column.kind.value(self.rng)
        if self.rng.random() < 0.2:
            return self.rng.choice([min, max])(present, key=column.kind.order)
        return self.rng.choice(present)

    def literal(self, column):
        return "NULL" if self.rng.random() < 0.02 else column.kind.literal(self.rng, self.value(column))

    def literals(self, column):
        return [self.literal(column) for _ in range(self.rng.choice([1, 2, 3, 6, 40]))]

    def prefix_test(self, column):
        value = self.value(column)
        prefix = value[: self.rng.choice([1, 16, 17, len(value) - 1, len(value)])]
        if self.rng.random() < 0.3:
            return f"starts_with({column.name}, {quote_text(prefix)})"
        pattern = self.rng.choice([prefix, re.sub("([%_])", r"#\1", prefix)]) + self.rng.choice(["%", "%", "_%", ""])
        escape = " ESCAPE '#'" if "#" in pattern else ""
        return f"{column.name} {self.rng.choice(['LIKE', 'LIKE', 'NOT LIKE'])} {quote_text(pattern)}{escape}"

    def test(self, column):
        rng, operand = self.rng, column.name
        negation = rng.choice(["", "", "NOT "])
        if column.kind.casts and rng.random() < 0.15:
            operand = f"CAST({operand} AS {rng.choice(column.kind.casts)})"
            operand += either("", "::DOUBLE") if operand.endswith("REAL)") else ""
        match rng.randrange(13):
            case 12 if self.repeated:
                sized = rng.choice(self.repeated)
                size = "cardinality" if isinstance(sized.kind, Map) else either("cardinality", "len")
                return f"{size}({sized.name}) {rng.choice(COMPARISONS)} {rng.randrange(3)}"
            case 0:
                return f"{rng.choice([operand, rng.choice(self.parts).name])} IS {rng.choice(['', 'NOT '])}NULL"
            case 1 | 2:
                return f"{operand} {negation}IN ({', '.join(self.literals(column))})"
            case 3:
                ends = sorted((self.value(column), self.value(column)), key=column.kind.order)
                return f"{operand} {negation}BETWEEN " + " AND ".join(column.kind.literal(rng, end) for end in ends)
            case 4:
                return f"{self.literal(column)} {rng.choice(COMPARISONS)} {operand}"
            case 5 | 6 | 7 if isinstance(column.kind, Text):
                return self.prefix_test(column)
            case 5 | 6 | 7 if isinstance(column.kind, Boolean):
                return operand + rng.choice(["", f" IS {negation}TRUE", f" IS {negation}FALSE"])
        return f"{operand} {rng.choice(COMPARISONS)} {self.literal(column)}"

    def condition(self, column, depth):
        match self.rng.randrange(10) if depth else None:
            case 0:
                return f"NOT ({self.condition(column, depth - 1)})"
            case 1:
                return f"({self.condition(column, depth - 1)}) IS {self.rng.choice(['NOT TRUE', 'FALSE', 'NULL'])}"
            case 2 | 3 | 4 | 5:
                other = self.rng.choice([column, self.rng.choice(self.scalars)])
                terms = (f"({self.condition(each, depth - 1)})" for each in (column, other))
                return self.rng.choice([" AND ", " OR "]).join(terms)
        return self.test(column)

    def clauses(self):
        """What follows `FROM t`."""
        column = self.rng.choice(self.scalars)
        match self.rng.randrange(12):
            case 0 if getattr(column.kind, "high", 0) < 10**30:  # no type would hold all the keys
                typed = column.kind.literal(self.rng, self.value(column))
                keys = ", ".join(f"({key})" for key in [typed, *self.literals(column)[1:]])
                equals = self.rng.choice(["=", "=", "IS NOT DISTINCT FROM"])
                return f"JOIN (VALUES {keys}) AS keys(wanted) ON {column.name} {equals} wanted"
            case 1:
                rows = ", ".join(map(str, self.rng.sample(range(len(column.values)), self.rng.choice([1, 3, 40]))))
                return f"WHERE {column.name} IN (SELECT {column.name} FROM t WHERE id IN ({rows}))"
        return f"WHERE {self.condition(column, self.rng.choice([0, 1, 1, 3]))}"
