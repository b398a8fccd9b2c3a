from dualsvdae.cli import main

raise SystemExit(main())
