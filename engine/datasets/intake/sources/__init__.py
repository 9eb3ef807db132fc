"""Where the files of an import lie: in folders, zips, discs and uploads."""
