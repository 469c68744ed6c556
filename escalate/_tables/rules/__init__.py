"""Rules files and the files of decision tables: reading them, building their flows, and running their tests."""
