"""Rules that code enforces: matching and backtest."""
