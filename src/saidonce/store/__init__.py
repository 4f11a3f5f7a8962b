"""What saidonce keeps: tables, migrations and queries."""
