"""Time the product beside its peers, on the same input and threads. Close other programs first.

python benchmarks/run.py                  everything
python benchmarks/run.py skip_gram cbow   only these rows
python benchmarks/run.py --list
"""

import sys

from embedding_explorer.core.threads import cores

import contextual
import features
import files
import maps
import tasks
import training
import trust
import window

ROWS = {
    row.__name__: row
    for module in (training, files, maps, window, contextual, tasks, trust, features)
    for row in module.ROWS
}

if __name__ == "__main__":
    if unknown := [name for name in sys.argv[1:] if name not in ROWS]:
        sys.exit(f"The rows are: {' '.join(ROWS)}" if unknown != ["--list"] else print(*ROWS, sep="\n"))
    print(f"{cores()} cores. Quality is analogies, WordSim-353, SimLex-999.")
    for name in sys.argv[1:] or ROWS:
        print(f"{name}: {ROWS[name]()}", flush=True)
