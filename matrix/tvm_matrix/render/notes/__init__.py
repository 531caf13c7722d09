"""This package draws release notes, the gate's report and the history."""
