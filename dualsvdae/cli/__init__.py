"""The command line. Nothing heavy is imported until the arguments are known to be good."""

import sys
from collections.abc import Sequence

from dualsvdae import benchmark
from dualsvdae.cli.arguments import build_parser
from dualsvdae.errors import DualSVDAEError


def main(argv: Sequence[str] | None = None) -> int:
    args = build_parser().parse_args(argv)
    try:
        if args.command == "app":
            from dualsvdae.ui.launch import serve

            serve(args.port, args.host)
        elif args.command == "benchmark":
            benchmark.run(args)
        else:
            from dualsvdae.cli import commands

            getattr(commands, args.command)(args)
    except DualSVDAEError as error:
        hint = f" Set it with --{field.replace('_', '-')}." if (field := getattr(error, "field", "")) else ""
        print(f"dualsvdae: {error}{hint}", file=sys.stderr)
        return 1
    except MemoryError:
        print("dualsvdae: Out of memory. Close other programs, or use a larger machine.", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("dualsvdae: Interrupted. No half-written file is left.", file=sys.stderr)
        return 130
    except BrokenPipeError:  # the reader, such as head, has seen enough
        sys.stdout = None
    return 0
