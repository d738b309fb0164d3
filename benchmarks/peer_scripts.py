"""The scripts in ../shared/peers, which drive Label Studio and Potato. Their first run installs both in $PEERS_HOME."""

import sys
from importlib import import_module

from tests.shared import SHARED

if not SHARED.is_dir():
    print("Skipped: the peers' scripts are not in ../shared/peers.")
    sys.exit()
sys.dont_write_bytecode = True
sys.path.append(str(SHARED / "peers"))
common, studio, potato, browser = map(import_module, ("common", "bench_label_studio", "bench_potato", "bench_browser"))
