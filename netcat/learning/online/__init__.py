"""The paper's own learner: Choose-Split, Choose-Merge and the loop of section 8."""
