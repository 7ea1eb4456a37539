"""Documents to one `Fit`: the method, held-out scores, and what is fitted on those."""
