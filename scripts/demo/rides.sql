-- Adds quarter $2 of a year of $1 rides. Values come from hashes, so they are the same in every run.

-- A whole number below `bound`; the higher the skew, the commoner the small ones.
CREATE TEMPORARY FUNCTION skewed(ride_id, draw, bound, skew) AS
    CAST(floor(power(hash(ride_id, draw) % 1000000 / 1e6, skew) * bound) AS BIGINT);

INSERT INTO rides
SELECT ride_id, started_at, rider_id, station_id, (ARRAY['classic', 'electric', 'cargo'])[bike + 1], minutes,
    1 + minutes * (0.12 + 0.07 * bike)
FROM (
    SELECT ride_id,
        TIMESTAMP '2025-01-01' + to_seconds((ride_id * 365 * 86400 - 1) / CAST($1 AS BIGINT)) AS started_at,
        skewed(ride_id, 1, 50000, 2) AS rider_id,
        skewed(ride_id, 2, 80, 1.6) AS station_id,
        skewed(ride_id, 3, 3, 2) AS bike,
        3 + skewed(ride_id, 4, 20, 1.5) + skewed(ride_id, 5, 70, 6) AS minutes
    FROM generate_series(1, CAST($1 AS BIGINT)) AS numbers(ride_id)
)
WHERE extract(quarter FROM started_at) = CAST($2 AS INT);
