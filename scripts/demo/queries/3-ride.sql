-- One ride: each file's bounds on ride_id rule out the other files
SELECT ride_id, started_at, bike, minutes, fare FROM rides WHERE ride_id = 12345;
