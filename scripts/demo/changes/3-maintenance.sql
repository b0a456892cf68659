-- Maintenance: fold the update's delete file and its new rows into one file for March
CALL sys.compact('rides');
SELECT operation, summary['total-data-files'] AS data_files, summary['total-delete-files'] AS delete_files
FROM "rides$snapshots" ORDER BY committed_at;
