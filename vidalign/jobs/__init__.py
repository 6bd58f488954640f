"""One function per verb. The command line only passes its flags on to them."""
