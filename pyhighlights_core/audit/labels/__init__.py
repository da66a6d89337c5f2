"""Wrong labels: the scores behind them, and what the audit makes of those."""
