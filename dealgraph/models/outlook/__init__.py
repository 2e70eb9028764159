"""Next year's profit and revenue, from a company's accounts and its place in the news network."""
