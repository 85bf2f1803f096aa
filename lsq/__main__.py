from lsq.cli import main

raise SystemExit(main())
