"""Text, CSV, JSON, pictures and the report. Every view renders from structure, never from another view."""
