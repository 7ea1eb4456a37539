"""`suffix`: nearest neighbours by shared substrings, from merged suffix arrays (Zhang, Guo and Tan)."""
