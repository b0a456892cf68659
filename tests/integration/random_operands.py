"""Random expressions of columns that statistics can follow, and columns whose values lie where that is hardest."""

import datetime

from tests.integration.random_columns import DAY, Bytes, Column, Exact, Fixed, Float, Integer, Moment, Text, Uuid

ZONES = ["Europe/Paris", "America/Sao_Paulo", "Australia/Lord_Howe", "Pacific/Apia", "America/St_Johns", "+05:30"]
# Clocks change in those zones, at midnight too, and by a whole day; and months and years end.
AWKWARD_DAYS = ["2010-03-28", "2010-10-31", "2010-02-21", "2010-10-17", "2010-04-03", "2010-10-02", "2010-11-07"]
AWKWARD_DAYS += ["2011-12-30", "2010-01-30", "2010-09-30", "2012-02-29", "2010-01-01", "1970-01-01"]

NUMBERS = [
    *[
        "{} + <n>",
        "<n> - {}",
        "{} * <n>",
        "{} / <n>",
        "{} // <n>",
        "<n> / {}",
        "{} % <n>",
        "-{}",
        "abs({})",
        "sign({})",
    ],
    *["round({})", "round({}, <places>)", "trunc({}, <places>)", "floor({})", "ceil({})", "sqrt({})"],
    *["{}::<number>", "TRY_CAST({} AS <number>)", "TRY_CAST({} AS <number>)", "{} + <other>", "{} - <other>"],
    *["{} * <other>", "{} / <other>", "coalesce({}, <n>)", "least({}, <n>)", "greatest({}, <other>)"],
    *["CASE WHEN {} > <n> THEN <n> WHEN <other> IS NULL THEN NULL ELSE {} END", "nullif({}, <n>)"],
]
TIMES = [
    *["{}::<time>", "{}::DATE", "date_trunc('<unit>', {})", "date_trunc('<unit>', {}::TIMESTAMPTZ, '<zone>')"],
    *["{} + <interval>", "{} - <interval>", "date_add('<long>', <places>, {})", "date_sub({}, <interval>)"],
    *["date_bin(<width>, {}, TIMESTAMP '2001-01-01 00:10')", "time_bucket(<width>, {})", "time_bucket('2 months', {})"],
    *[
        "time_bucket(<width>, {}::TIMESTAMPTZ, '<zone>')",
        "{} AT TIME ZONE '<zone>'",
        "last_day({})",
        "{}::TIMESTAMP(0)",
    ],
]
TEXTS = ["left({}, <length>)", "substr({}, 1, <length>)", "coalesce({}, 'b')", "greatest({}, 'a')", "upper({})"]
ANY = ["{}", "{}", "{}", "coalesce({}, <other>)", "least({}, <other>)", "greatest({}, <other>)"]
FROM_NUMBERS = [*ANY, "{}::TEXT", "to_timestamp({})", "{} < <other>", "{} IS DISTINCT FROM <other>"]
FROM_TIMES = [
    *[*ANY, "{} <= <other>", "{}::TEXT", "{}::TIMESTAMP::TIME", "epoch_ms({})", "dayname({})", "{} - <other>"],
    *["extract(<field> FROM {})"] * 5,
    *["to_char({}, 'YYYY-MM-DD HH24')", "strftime({}, '%Y%m')", "to_char({}, 'DD.MM')"],
    *["date_diff('<unit>', {}, TIMESTAMPTZ '2010-06-01')", "date_sub('<unit>', TIMESTAMP '2010-01-31 12:00', {})"],
    "extract(epoch FROM TIMESTAMPTZ '2011-01-01' - {})",
]
FROM_TEXTS = [*ANY, "{} >= <other>", "{} LIKE 'a%'", "{} NOT LIKE 'ab%'", "{} LIKE 'a'"]
UNITS = ["year", "quarter", "month", "week", "day", "hour", "minute"]
FILLINGS = {
    "<n>": ["1", "2", "7", "(-1)", "(-3)", "0", "1000", "0.5", "(-2.25)", "1e300", "2147483647", "'infinity'::DOUBLE"],
    "<places>": ["-2", "-1", "0", "1", "3"],
    "<length>": ["0", "1", "2", "4", "16", "17"],
    "<number>": ["SMALLINT", "INT", "BIGINT", "DECIMAL(6,1)", "DECIMAL(38,3)", "REAL", "DOUBLE"],
    "<time>": ["DATE", "TIMESTAMP", "TIMESTAMPTZ", "TIMESTAMP_NS"],
    "<unit>": UNITS,
    "<long>": UNITS[:5],
    "<field>": [*UNITS, "second", "epoch", "dow", "isodow", "doy", "isoyear", "decade", "julian"],
    "<zone>": ZONES,
    "<interval>": [f"INTERVAL '{text}'" for text in ("1 day", "1 month", "-1 month 2 days", "90 minutes", "1 year")],
    "<width>": [f"INTERVAL '{text}'" for text in ("25 minutes", "1 hour", "1 day", "3 days")],
}


class AwkwardMoment(Moment):
    def __init__(self, rng, unit, zone=None):
        super().__init__(rng, unit, zone)
        self.days = [(datetime.date.fromisoformat(day) - datetime.date(1970, 1, 1)).days for day in AWKWARD_DAYS]
        self.days = rng.sample(self.days, rng.choice([1, 2, 4]))

    def value(self, rng):
        minutes = rng.choice([rng.randint(-3, 3) * 1440, rng.randint(-24, 60) * 30, rng.randint(-4000, 4000)])
        return (rng.choice(self.days) * DAY + minutes * 60 * 10**9 - rng.randrange(2)) // self.step * self.step


def awkward_columns(rng, count):
    kinds = [AwkwardMoment(rng, "us", "UTC"), AwkwardMoment(rng, "us"), AwkwardMoment(rng, "day"), Text(rng)]
    kinds += [Integer(32), Integer(64), Fixed(rng.choice([4, 18, 38]), 2), Float(32), Float(64)]
    others = [Column(f"c{index}", kind, kind.column(rng, count)) for index, kind in enumerate(kinds)]
    return [Column("id", Integer(64), list(range(count))), *others]


def forms_for(kind):
    """Those that keep its family, and those that may end an expression."""
    if isinstance(kind, Exact | Float):
        return NUMBERS, FROM_NUMBERS
    if isinstance(kind, Moment):
        return TIMES, FROM_TIMES
    if isinstance(kind, Bytes) and not isinstance(kind, Uuid):
        return TEXTS[1:2], ANY
    return (TEXTS, FROM_TEXTS) if isinstance(kind, Text) else (ANY, ANY)


class OperandWriter:
    def __init__(self, rng, columns):
        self.rng, self.columns = rng, columns

    def fill(self, form, operand, column):
        family = [each.name for each in self.columns if forms_for(each.kind) == forms_for(column.kind)]
        for mark, choices in [*FILLINGS.items(), ("<other>", family)]:
            while mark in form:
                form = form.replace(mark, self.rng.choice(choices), 1)
        return f"({form.replace('{}', operand)})"

    def operand(self):
        column = self.rng.choice(self.columns)
        steps, ends = forms_for(column.kind)
        operand = column.name
        for _ in range(self.rng.choice([0, 1, 1, 1, 2])):
            operand = self.fill(self.rng.choice(steps), operand, column)
        return self.fill(self.rng.choice(ends), operand, column)

    def condition(self, operand, literals):
        """The literals are values that the operand takes."""
        first, second = self.rng.choices(literals, k=2)
        negation = self.rng.choice(["", "", "NOT "])
        match self.rng.randrange(10):
            case 0:
                return f"{operand} {negation}IN ({', '.join(literals)})"
            case 1:
                return f"{operand} {negation}BETWEEN least({first}, {second}) AND greatest({first}, {second})"
            case 2:
                return f"{operand} IS {negation}NULL"
            case 3:
                return f"{operand} IN (SELECT * FROM (VALUES ({'), ('.join(literals)})))"
            case 4:
                return f"{operand} {self.rng.choice(['=', '<', '>='])} (SELECT max({first}) FROM range(2))"
        return (
            f"{negation}{operand} {self.rng.choice(['=', '=', '<>', '<', '<=', '>', '>=', 'IS DISTINCT FROM'])} {first}"
        )
