"""Where the `wuglab` command, and `python -m wuglab`, begin."""

import gc
import sys


def main() -> None:
    """Ctrl-C ends quietly even while the commands are being loaded."""
    # Loading the libraries makes many objects and no garbage. Searching them for some, as they
    # load and again at the exit, would take a third of a short command's time.
    gc.set_threshold(10_000)
    try:
        from wuglab.cli import app

        app.main()
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        gc.freeze()


if __name__ == "__main__":
    main()
