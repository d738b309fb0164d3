from blindreview_client.cli import main

raise SystemExit(main())
