"""This package trains the deal ranker of `models/ranker` on what was known at the start of past years, and stores it.

The data flow from `market_as_of` through `signal_inputs`, `pair_signals` and `company_features` to `training_years`,
`training`, `scored_market` and `publishing`. For a few new facts, `updating` takes the place of training.
Lists are scored from `stored_ranker`, with `newcomers` and the table in `pair_signals`.
"""
