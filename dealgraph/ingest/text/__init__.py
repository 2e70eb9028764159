"""From the text of stories to the companies that they name. docs/text.md gives the steps."""
