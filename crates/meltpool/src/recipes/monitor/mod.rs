//! From recordings to a table, a summary and a report.
