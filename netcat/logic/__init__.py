"""Terms and formulas about the elements of a network, which evaluate on arrays and translate to Z3."""
