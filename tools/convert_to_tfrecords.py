"""Converts features and step lists to TFRecords. The same as `vidalign convert`."""

import sys

from vidalign.cli.main import main

if __name__ == "__main__":
    main(["convert", *sys.argv[1:]])
