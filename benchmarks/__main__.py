"""Runs every benchmark, or those named, each in a process of its own. Exits 1 if any misses a target."""

import subprocess
import sys
from pathlib import Path

SUPPORT = {"__init__", "__main__", "admin_studies", "harness", "peer_scripts", "seeding", "sites"}

names = sys.argv[1:] or sorted({path.stem for path in Path(__file__).parent.glob("*.py")} - SUPPORT)
failed = []
for name in names:
    print(f"\n== {name}", flush=True)
    if subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=False).returncode:
        failed.append(name)
sys.exit(f"\nMissed a target: {', '.join(failed)}" if failed else 0)
