"""``python -m splitvote``."""

from splitvote.cli.main import main

if __name__ == "__main__":
    main(prog_name="splitvote")
