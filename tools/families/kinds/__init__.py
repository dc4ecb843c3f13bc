"""One module for each kind of family, with a function `family` that draws one."""
