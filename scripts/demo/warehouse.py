"""A year of a made-up bicycle hire scheme, written by PyIceberg. The rows are the same in every run."""

import itertools
import shutil
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from harness.warehouse import open_catalog

MARKER = "written-by-demo"
DISTRICTS = ["Harbour", "Old Town", "University", "Riverside", "Market", "Hillcrest", "Docklands", "Parkside"]
PLACES = ["Bridge", "Library", "Square", "Station", "Gardens", "Museum", "School", "Pier", "Theatre", "Arcade"]
BIKES = ["classic", "electric", "cargo"]
YEAR_START_SECONDS = 1_735_689_600  # 2025-01-01
YEAR_SECONDS = 365 * 86_400


def build(warehouse: Path, ride_count: int) -> None:
    """Replaces an earlier example, and raises FileExistsError if the folder is anything else."""
    if (warehouse / MARKER).exists():
        shutil.rmtree(warehouse)
    warehouse.mkdir(parents=True)
    (warehouse / MARKER).touch()
    stations, rides = _stations(), _rides(ride_count)
    with open_catalog(warehouse) as catalog:
        catalog.create_namespace("default")
        catalog.create_table("default.stations", stations.schema).append(stations)
        table = catalog.create_table("default.rides", rides.schema)
        with table.update_spec() as spec:
            spec.add_field("started_at", "month")
        quarter_starts = [ride_count * day // 365 for day in (0, 90, 181, 273, 365)]
        for start, end in itertools.pairwise(quarter_starts):
            table.append(rides[start:end])


def _stations() -> pa.Table:
    return pa.Table.from_pylist(
        [
            {"station_id": number, "name": f"{district} {place}", "district": district}
            for number, (district, place) in enumerate(itertools.product(DISTRICTS, PLACES))
        ]
    )


def _rides(count: int) -> pa.Table:
    seeds = itertools.count(1)

    def skewed(limit: int, skew: float) -> pa.Array:
        """Whole numbers from 0 to below `limit`; the higher the skew, the commoner the small ones."""
        uniform = pc.random(count, initializer=next(seeds))
        return pc.floor(pc.multiply(pc.power(uniform, skew), limit)).cast(pa.int64())

    ride_ids = pa.arange(1, count + 1)
    seconds = pc.divide(pc.subtract(pc.multiply(ride_ids, YEAR_SECONDS), 1), count)
    minutes = pc.add(pc.add(skewed(20, 1.5), skewed(70, 6)), 3)
    bikes = skewed(len(BIKES), 2)
    cents = pc.add(pc.multiply(minutes, pc.add(pc.multiply(bikes, 7), 12)), 100)
    return pa.table(
        {
            "ride_id": ride_ids,
            "started_at": pc.add(seconds, YEAR_START_SECONDS).cast(pa.timestamp("s")).cast(pa.timestamp("us")),
            "rider_id": skewed(50_000, 2),
            "station_id": skewed(len(DISTRICTS) * len(PLACES), 1.6),
            "bike": pa.array(BIKES).take(bikes),
            "minutes": minutes.cast(pa.int32()),
            "fare": cents.cast(pa.decimal128(19, 0)).cast(pa.decimal128(8, 0)).view(pa.decimal128(8, 2)),
        }
    )
