"""Random columns of every type: their values, how Skua prints them, and literals at and beside them."""

import datetime
import itertools
import math
import struct
import uuid
from dataclasses import dataclass
from decimal import Decimal

import pyarrow as pa

from tests.support import quote_text

DAY = 86400 * 10**9
NANOSECONDS = {"ms": 10**6, "us": 10**3, "ns": 1}


def either(for_skua, for_duckdb):
    """SQL that the two engines spell differently; `random_predicates.dialects` takes it apart."""
    return f"«{for_skua}¦{for_duckdb}»"


class Kind:
    """A type. `narrower` is one that older files may store it as, and `plain` the Arrow type that DuckDB compares."""

    narrower = None
    casts = ()
    children = ()

    @property
    def plain(self):
        return self.arrow

    def array(self, values):
        return pa.array(values, self.arrow)

    def order(self, value):
        return value

    def printed(self, value):
        return value

    def parsed(self, printed):
        """Brings a value from Skua's JSON to the form that `printed` gives."""
        return printed

    def column(self, rng, count):
        """Few enough distinct values that predicates hit, in an order that statistics can use."""
        pool = sorted((self.value(rng) for _ in range(rng.choice([1, 3, 12, 80, 500]))), key=self.order)
        match rng.choice(["sorted", "sorted", "descending", "clustered", "clustered", "random"]):
            case "random":
                values = rng.choices(pool, k=count)
            case "clustered":
                values = []
                while len(values) < count:
                    start = rng.randrange(len(pool))
                    values += rng.choices(pool[start : start + rng.choice([1, 4])], k=rng.randint(1, count // 5 + 1))
            case layout:
                values = [pool[row * len(pool) // count] for row in range(count)][:: 1 if layout == "sorted" else -1]
        return with_nulls(rng, values[:count])


def with_nulls(rng, values):
    match rng.choice(["none", "none", "one", "some", "run", "run", "most"]) if values else "none":
        case "none":
            return values
        case "one":
            rows = [rng.randrange(len(values))]
        case "run":
            rows = range(*sorted(rng.choices(range(len(values) + 1), k=2)))
        case share:
            rows = rng.sample(range(len(values)), int(len(values) * (0.1 if share == "some" else 0.99)))
    for row in rows:
        values[row] = None
    return values


class Boolean(Kind):
    arrow = pa.bool_()

    def value(self, rng):
        return rng.random() < 0.5

    def literal(self, rng, value):
        return rng.choice(["true", "false"])


class Exact(Kind):
    """Numbers from `low` to `high` units of the last place."""

    scale = 0

    def units(self, rng):
        near = rng.choice([0, 0, 0, self.low, self.high, self.high // 2, 2**24, 2**31, 2**53, 2**63, -(2**63)])
        spread = rng.choice([3, 300, self.high])
        return max(self.low, min(self.high, near + rng.randint(-spread, spread)))

    def number(self, value):
        sign, digits, _ = Decimal(value).as_tuple()
        return int(Decimal((sign, digits, 0)))

    def literal(self, rng, value):
        units, scale = self.number(value) + rng.choice([0, 0, 0, 0, 1, -1]), self.scale
        match rng.randrange(10):
            case 0 | 1:
                units, scale = units * 100 + rng.choice([0, 1, -1, 50]), scale + 2
            case 2 if scale:
                units, scale = units // 10**scale, 0
            case 3:  # the same bits in a narrower integer
                units += rng.choice([1, -1]) * 2 ** rng.choice([8, 16, 32, 64])
        if len(str(abs(units))) > 38 or scale > 37:
            return "0"
        text = format(Decimal(f"{units}e-{scale}"), "f")
        return f"{text}e0" if scale == 0 and self.scale == 0 and self.high < 2**53 and rng.random() < 0.05 else text


class Integer(Exact):
    casts = ("BIGINT", "DECIMAL(38,3)", "DOUBLE", "REAL")

    def __init__(self, bits, signed=True):
        self.arrow = getattr(pa, f"{'' if signed else 'u'}int{bits}")()
        self.low, self.high = (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) if signed else (0, 2**bits - 1)
        self.narrower = Integer(32) if signed and bits == 64 else None
        if self.high >= 2**63:
            self.casts = ("DECIMAL(38,3)",)

    value = Exact.units


class Fixed(Exact):
    def __init__(self, precision, scale):
        self.arrow, self.scale = pa.decimal128(precision, scale), scale
        self.low, self.high = 1 - 10**precision, 10**precision - 1
        self.narrower = Fixed(precision // 2, scale) if precision // 2 > scale else None
        self.casts = (f"DECIMAL(38,{scale + 2})", "DECIMAL(38,0)") if precision <= 30 else ()

    def value(self, rng):
        return Decimal(f"{self.units(rng)}e-{self.scale}")


class Float(Kind):
    casts = ("DOUBLE",)
    plain = pa.float64()  # a REAL meets other numbers as a DOUBLE, where DuckDB would round them to REAL

    def __init__(self, bits, negative_zero=-0.0):
        self.negative_zero = negative_zero
        self.arrow, self.code = getattr(pa, f"float{bits}")(), {16: "e", 32: "f", 64: "d"}[bits]
        self.narrower = Float(32) if bits == 64 else None

    def rounded(self, value, code=None):
        return struct.unpack(code or self.code, struct.pack(code or self.code, value))[0]

    def array(self, values):
        return pa.array(values, self.plain).cast(self.arrow)

    def value(self, rng):
        special = rng.choice([math.nan, math.inf, -math.inf, 0.0, self.negative_zero, 6e-8, 0.1])
        return self.rounded(rng.choice([special, rng.randint(-20, 20) / 4, rng.uniform(-6e4, 6e4)]))

    def column(self, rng, count):
        """Stray NaNs lie outside the bounds of their pages."""
        share = rng.choice([0, 0.005, 0.05])
        return [math.nan if rng.random() < share else value for value in super().column(rng, count)]

    def order(self, value):
        return (math.isnan(value), 0 if math.isnan(value) else value)

    def printed(self, value):
        return repr(value)

    def parsed(self, printed):
        return repr(self.rounded(float(printed), "d" if self.code == "d" else "f"))

    def literal(self, rng, value):
        if math.isfinite(value) and rng.random() < 0.2:
            return f"{value:.{rng.choice([0, 2])}f}"
        value = rng.choice([value] * 5 + [-value, math.nan, math.nextafter(value, 1e9), math.nextafter(value, -1e9)])
        is_real = 1e-9 < abs(value) < 1e9 and rng.random() < 0.3
        return f"'{value!r}'::" + (either("REAL", "REAL::DOUBLE") if is_real else "DOUBLE")


class Text(Kind):
    arrow = pa.string()
    LETTERS = "ab z%_'\x7f\x80éÿ\u0800\ue000\uffff😀\U0010ffff"

    def __init__(self, rng):
        # Writers cut bounds at 16 characters, and at 64 or 256 bytes.
        self.prefix = "".join(rng.choices(self.LETTERS, k=rng.choice([0, 0, 3, 11, 15, 16, 30, 130])))

    def value(self, rng):
        return rng.choice([self.prefix] * 9 + [""]) + "".join(rng.choices(self.LETTERS, k=rng.randint(0, 4)))

    def literal(self, rng, value):
        return quote_text(rng.choice([value] * 4 + [value[:-1], value[:16], value + rng.choice(self.LETTERS)]))


class Bytes(Kind):
    def __init__(self, rng, size=None):
        self.arrow, self.size = pa.binary(size or -1), size
        self.prefix = self.some(rng, rng.choice([0, 2, 15, 70]) if size is None else size // 2)

    def some(self, rng, count):
        return bytes(rng.choices(b"\x00\x01a\x7f\x80\xff\xff", k=count))

    def value(self, rng):
        return self.prefix + self.some(rng, self.size - len(self.prefix) if self.size else rng.randint(0, 3))

    def printed(self, value):
        return "\\x" + value.hex()

    def literal(self, rng, value):
        value = rng.choice([value] * 4 + [value[:-1], value + b"\x00", value + b"\xff"])
        return either(f"'{self.printed(value)}'::BYTEA", f"unhex('{value.hex()}')")


class Uuid(Bytes):
    def __init__(self, rng):
        self.arrow, self.size, self.prefix = pa.uuid(), 16, self.some(rng, rng.choice([0, 0, 8]))

    def array(self, values):
        return pa.ExtensionArray.from_storage(self.arrow, pa.array(values, pa.binary(16)))

    def printed(self, value):
        return str(uuid.UUID(bytes=value))

    def literal(self, rng, value):
        return f"'{self.printed(value[:15] + bytes([value[15] ^ rng.choice([0, 0, 0, 1])]))}'::UUID"


def clock_text(nanoseconds):
    seconds, fraction = divmod(nanoseconds % DAY, 10**9)
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}" + f".{fraction:09}".rstrip(".0")


def day_text(nanoseconds):
    return (datetime.date(1970, 1, 1) + datetime.timedelta(nanoseconds // DAY)).isoformat()


class Temporal(Kind):
    """Values are nanoseconds, in multiples of `step`."""

    def array(self, values):
        counts = [None if value is None else value // self.step for value in values]
        return pa.array(counts, pa.int32() if self.arrow.bit_width == 32 else pa.int64()).cast(self.arrow)


class Time(Temporal):
    plain = pa.time64("us")

    def __init__(self, unit):
        self.arrow, self.step = (pa.time32 if unit == "ms" else pa.time64)(unit), NANOSECONDS[unit]

    def value(self, rng):
        return rng.choice([0, DAY - 1, rng.randrange(DAY), rng.randrange(10**7)]) // self.step * self.step

    def printed(self, value):
        return clock_text(value // 1000 * 1000)

    def literal(self, rng, value):
        return f"TIME '{self.printed(value + rng.choice([0, 0, 0, 1000, -1000, 10**6]))}'"


class Moment(Temporal):
    """A date, or a timestamp. The zone is UTC, so DuckDB, which has no nanoseconds with a zone, goes without."""

    def __init__(self, rng, unit, zone=None):
        self.unit, self.zone, self.step = unit, zone, NANOSECONDS.get(unit, DAY)
        self.arrow = pa.date32() if unit == "day" else pa.timestamp(unit, zone)
        self.centre = DAY * rng.choice([0, 0, 19723, -365, -100000 if unit == "ns" else -600000, 100000])
        self.spread = rng.choice([5 * self.step, 3 * DAY, 800 * DAY])
        self.casts = ("DATE", "TIMESTAMP") if unit != "ns" else ()

    @property
    def plain(self):
        return self.arrow if self.unit == "day" else pa.timestamp("ns" if self.unit == "ns" else "us")

    def value(self, rng):
        step = rng.choice([self.step, self.step, max(self.step, DAY // 24), DAY])
        return (self.centre + rng.randint(-self.spread, self.spread)) // step * step

    def printed(self, value):
        return (
            day_text(value) if self.unit == "day" else f"{day_text(value)} {clock_text(value)}{'+00' * bool(self.zone)}"
        )

    def literal(self, rng, value):
        value += rng.choice([0, 0, 0, 1, -1]) * rng.choice([self.step, 1, 1000, DAY])
        name = rng.choice(["DATE", "TIMESTAMP", "TIMESTAMPTZ", *["TIMESTAMP_NS"] * (3 if self.unit == "ns" else 1)])
        if name == "DATE":
            return f"DATE '{day_text(value)}'"
        if name == "TIMESTAMP_NS" and abs(value) < 2**63:
            return f"'{day_text(value)} {clock_text(value)}'::TIMESTAMP_NS"
        value = value // 1000 * 1000
        plain, local = f"TIMESTAMP '{day_text(value)} {clock_text(value)}'", value + DAY // 12
        return either(f"TIMESTAMPTZ '{day_text(local)} {clock_text(local)}+02'", plain) if "TZ" in name else plain


def apply(function, value):
    return None if value is None else function(value)


def nulls_of(values):
    return pa.array([value is None for value in values], pa.bool_())


class Struct(Kind):
    def __init__(self, children):
        self.children, self.names = children, [f"f{index}" for index in range(len(children))]
        self.arrow = pa.struct(zip(self.names, (child.arrow for child in children), strict=True))

    @property
    def plain(self):
        return pa.struct(zip(self.names, (child.plain for child in self.children), strict=True))

    def column(self, rng, count):
        return with_nulls(rng, list(zip(*(child.column(rng, count) for child in self.children), strict=True)))

    def array(self, values):
        fields = [child.array([row and row[at] for row in values]) for at, child in enumerate(self.children)]
        return pa.StructArray.from_arrays(fields, self.names, mask=nulls_of(values))

    def printed(self, value):
        return [apply(child.printed, field) for child, field in zip(self.children, value, strict=True)]

    def parsed(self, printed):
        return [apply(child.parsed, printed[name]) for child, name in zip(self.children, self.names, strict=True)]


def offsets_of(values):
    return pa.array([0, *itertools.accumulate(len(value or ()) for value in values)], pa.int32())


class List(Kind):
    def __init__(self, item, is_nullable):
        self.item, self.children, self.arrow, self.is_nullable = item, [item], pa.list_(item.arrow), is_nullable

    @property
    def plain(self):
        return pa.list_(self.item.plain)

    def column(self, rng, count):
        sizes = rng.choices([0, 1, 1, 2, 4], k=count)
        items = iter(self.item.column(rng, sum(sizes)))
        values = [list(itertools.islice(items, size)) for size in sizes]
        return with_nulls(rng, values) if self.is_nullable else values

    def items(self, values):
        return self.item.array([item for value in values for item in value or ()])

    def array(self, values):
        return pa.ListArray.from_arrays(offsets_of(values), self.items(values), mask=nulls_of(values))

    def printed(self, value):
        return [apply(self.item.printed, item) for item in value]

    def parsed(self, printed):
        return [apply(self.item.parsed, item) for item in printed]


class Map(List):
    """The keys are k1, k2 and so on."""

    def __init__(self, item, is_nullable):
        super().__init__(item, is_nullable)
        self.arrow = pa.map_(pa.string(), item.arrow)

    @property
    def plain(self):
        return pa.map_(pa.string(), self.item.plain)

    def array(self, values):
        keys = pa.array([f"k{at + 1}" for value in values for at in range(len(value or ()))], pa.string())
        return pa.MapArray.from_arrays(offsets_of(values), keys, self.items(values), mask=nulls_of(values))

    def parsed(self, printed):
        return super().parsed(printed[f"k{at + 1}"] for at in range(len(printed)))


def scalar_kind(rng, writer):
    """One that `writer` stores without changing its values."""
    is_arrow = writer in ("pyarrow", "hive")
    units = ["us"] if writer == "iceberg" else ["ms", "us", "ns"]
    unit, precision = rng.choice(units), rng.choice([2, 4, 9, 10, 18, 19, 25, 38])
    negative_zero = 0.0 if writer == "duckdb" else -0.0  # DuckDB stores one zero for both
    return rng.choice(
        [
            Boolean(),
            *[Integer(rng.choice([32, 64]))] * 2,
            Integer(32) if writer == "iceberg" else Integer(rng.choice([8, 16, 32, 64]), rng.random() < 0.3),
            *[Fixed(precision, rng.choice([0, 1, 2, precision // 2, precision]))] * 2,
            *[Float(rng.choice([16, 32, 64] if is_arrow else [32, 64]), negative_zero)] * 2,
            *[Text(rng)] * 2,
            Bytes(rng, rng.choice([None, None, 1, 5, 20])),
            Uuid(rng),
            Time(unit if is_arrow else "us"),
            Moment(rng, "day"),
            *[Moment(rng, unit, rng.choice([None, "UTC"]) if is_arrow or unit == "us" else None)] * 2,
        ]
    )


def any_kind(rng, writer, depth=3):
    match rng.randrange(10) if depth else None:
        case 0 | 1:
            return Struct([any_kind(rng, writer, depth - 1) for _ in range(rng.randint(1, 3))])
        case 2:
            item = any_kind(rng, writer, depth - 1)
            # PyIceberg writes NULL as empty where the items are structs.
            return rng.choice([List, Map])(item, is_nullable=writer != "iceberg" or not isinstance(item, Struct))
    return scalar_kind(rng, writer)


@dataclass
class Column:
    name: str
    kind: Kind
    values: list

    def parts(self):
        """Itself, and what fields and subscripts reach within it."""
        yield self
        if isinstance(self.kind, Struct):
            steps = [(f".{name}", at, self.kind.children[at]) for at, name in enumerate(self.kind.names)]
        elif isinstance(self.kind, List):
            steps = [("['k2']", 1, self.kind.item) if isinstance(self.kind, Map) else ("[1]", 0, self.kind.item)]
        else:
            steps = []
        for step, at, kind in steps:
            values = [value[at] if value and at < len(value) else None for value in self.values]
            yield from Column(self.name + step, kind, values).parts()
