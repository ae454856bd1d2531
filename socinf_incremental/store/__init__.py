"""The state on disk, in RocksDB."""
