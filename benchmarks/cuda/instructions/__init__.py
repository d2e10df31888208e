"""Counts the instructions that a kernel executes, from its machine code for sm_90 and no GPU."""
