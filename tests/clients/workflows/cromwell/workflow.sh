#!/bin/sh
export WORKFLOW_FOLDER="$PWD"
if cromwell -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Dconfig.file=cromwell.conf \
  -Dbackend.default="$1" run squares.wdl; then
  echo "Cromwell reported no failure"
  exit 1
fi
echo "total: $(cat cromwell-executions/squares/*/call-add/execution/stdout)"
