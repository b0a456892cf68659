-- A year of a made-up bicycle hire scheme.
CREATE TABLE stations AS
SELECT (d - 1) * 10 + p - 1 AS station_id, district || ' ' || place AS name, district
FROM unnest(ARRAY['Harbour', 'Old Town', 'University', 'Riverside', 'Market', 'Hillcrest', 'Docklands', 'Parkside'])
        WITH ORDINALITY AS districts(district, d),
    unnest(ARRAY['Bridge', 'Library', 'Square', 'Station', 'Gardens', 'Museum', 'School', 'Pier', 'Theatre', 'Arcade'])
        WITH ORDINALITY AS places(place, p);

CREATE TABLE rides (
    ride_id BIGINT, started_at TIMESTAMP, rider_id BIGINT, station_id BIGINT, bike TEXT, minutes INT, fare DECIMAL(8, 2)
) PARTITIONED BY (month(started_at)) TBLPROPERTIES ('write.update.mode' = 'merge-on-read');
