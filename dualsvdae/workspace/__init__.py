"""Work that is kept or handed on: saved runs, verdicts and exports."""
