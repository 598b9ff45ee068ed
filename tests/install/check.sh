#!/usr/bin/env bash
# Install spkid without extras into a new environment outside the checkout, and use it there.
# Usage: check.sh SOURCE, which is a wheel, a source archive or a git+file:// URL of this checkout.
set -euo pipefail
checkout="$(cd "$(dirname "$0")/../.." && pwd)"
uv="$checkout/.venv/bin/uv"
place="$(mktemp -d)"
trap 'rm -rf "$place"' EXIT

"$uv" venv --quiet --python "${PYTHON:-python3}" "$place/env"
"$uv" pip install --quiet --python "$place/env" "$1"
cd "$place"
export PATH="$place/env/bin:$PATH" SPKID_CACHE="$place/cache"
unset PYTHONDONTWRITEBYTECODE

# Every file ships: py.typed, the stubs, the templates and the page's assets too.
installed=(env/lib/*/site-packages)
diff -r -x __pycache__ -x solvers "$checkout/spkid" "$installed/spkid"
diff -r -x __pycache__ "$checkout/solvers" "$installed/spkid/solvers"
cmp "$checkout/LICENSE" "$installed"/spkid-*.dist-info/licenses/LICENSE
test -f "$installed/spkid/py.typed"
test ! -e "$installed/solvers"

python "$checkout/tests/install/recordings.py" recordings
spkid plugins new mine
spkid bench recordings --features mfcc --reducers pfa --solvers dualcd,mine.py:Mine \
    --populations all --samples all --out results
grep -q 'mfcc / pfa / mine.py:Mine' results/report.html
