"""Tables: CSV and its kin, Parquet, and data frames."""
