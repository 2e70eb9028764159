"""This package finds the companies and events in news stories, and links them. docs/text.md gives the steps."""
