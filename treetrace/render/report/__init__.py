"""The report: one self-contained page. `page` fills the template with what the other modules prepare."""
