"""The Result, its files, and the figures that suit any sweep."""
