#!/usr/bin/env bash
# Install wuglab as a user would, from a wheel or from this repository's git URL, into a new
# environment outside the checkout, and run all three theories there.
# Usage: scripts/check_install.sh wheel|git
set -euo pipefail
repository=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

python3 -m venv env
source env/bin/activate
if [ "${1:?wheel or git}" = wheel ]; then
    pip wheel --quiet --no-deps "$repository"
    package=$(echo wuglab-*.whl)
else
    package="git+file://$repository"
fi
pip install --quiet --no-compile --constraint "$repository/constraints.txt" "$package"

wuglab new shi-emond
wuglab run shi-emond.toml --out results
test -s results/report.html
for learner in tolerance bayes babyberta; do
    grep --quiet "^$learner," results/results.csv
done
echo "The $1 install runs the main job."
