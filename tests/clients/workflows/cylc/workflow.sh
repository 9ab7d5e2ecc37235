#!/bin/sh
set -e
# Debian's cylc demands pyuv, which Debian lacks. Only `cylc scan` calls it, so an empty one serves.
mkdir -p empty/pyuv-1.4.0.dist-info
touch empty/pyuv.py
printf 'Name: pyuv\nVersion: 1.4.0\n' >empty/pyuv-1.4.0.dist-info/METADATA
export PYTHONPATH="$PWD/empty" CYLC_CONF_PATH="$PWD"

mkdir -p cylc-run/squares
cp flow.cylc cylc-run/squares
cylc play --no-detach squares
cylc workflow-state squares
echo "total: $(cat total)"
