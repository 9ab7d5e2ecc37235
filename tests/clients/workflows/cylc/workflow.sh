#!/bin/sh
set -e
# Debian's cylc does not start on Debian's Python, so it gets the older one that is first on PATH.
# It also demands pyuv, which only `cylc scan` calls, so an empty one serves.
mkdir -p bin empty/pyuv-1.4.0.dist-info
touch empty/pyuv.py
printf 'Name: pyuv\nVersion: 1.4.0\n' >empty/pyuv-1.4.0.dist-info/METADATA
own=$(python -c 'import site; print(site.getsitepackages()[0])')
cat >bin/cylc <<EOF
#!/bin/sh
PYTHONPATH="$PWD/empty:$own:/usr/lib/python3/dist-packages" exec "$(command -v python)" /usr/bin/cylc "\$@"
EOF
chmod +x bin/cylc
export PATH="$PWD/bin:$PATH" CYLC_CONF_PATH="$PWD"

sed -i "s/JOB_RUNNER/$1/" global.cylc
mkdir -p cylc-run/squares
cp flow.cylc cylc-run/squares
cylc play --no-detach squares
cylc workflow-state squares
echo "total: $(cat total)"
