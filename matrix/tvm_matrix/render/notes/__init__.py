"""Release notes, the gate's report and the history, as pages and as Markdown."""
