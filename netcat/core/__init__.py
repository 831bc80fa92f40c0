"""Networks, homomorphisms, errors and search budgets."""
