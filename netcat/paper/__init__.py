"""The experiments of Fletcher (2001), section 9."""
