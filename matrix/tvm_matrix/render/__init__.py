"""HTML, Markdown, JUnit and terminal output."""
