"""A tree as one SELECT. `query.to_sql` is the way in; all but this file and `dialects` need sqlglot."""
