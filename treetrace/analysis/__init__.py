"""Questions that need both logic and routing: why, diff, cases and evaluate."""
