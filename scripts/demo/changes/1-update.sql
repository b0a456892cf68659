-- A change: tag the table as it is, then refund one week's electric rides
ALTER TABLE rides CREATE TAG before_refund;
UPDATE rides SET fare = 0
WHERE bike = 'electric' AND started_at >= DATE '2025-03-10' AND started_at < DATE '2025-03-17';
