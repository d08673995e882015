"""Whether a result can be trusted: its evidence, its error bars, comparison, bias and the record."""
