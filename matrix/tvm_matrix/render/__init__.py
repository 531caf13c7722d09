"""This package draws HTML, Markdown, JUnit and terminal output."""
