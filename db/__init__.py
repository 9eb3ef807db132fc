"""Storage: tables, migrations, transactions and the image store."""
