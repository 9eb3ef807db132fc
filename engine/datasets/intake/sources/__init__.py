"""Where the files of an import lie: in folders, archives, discs and uploads."""
