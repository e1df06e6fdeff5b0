"""A working plugin of each kind, which `plsframe plugins new` copies and renames."""
