#!/bin/sh
# miniwdl starts each task's container with a command of the user's choice, which here submits it.
case $1 in
  lsf) command='["bsub", "-K", "-o", "lsf.log", "apptainer"]' ;;
  slurm) command='["srun", "--ntasks=1", "--time=10", "apptainer"]' ;;
esac
export MINIWDL__SINGULARITY__EXE="$command" WORKFLOW_FOLDER="$PWD" APPTAINER_BIND="$PWD"
mkdir images
mv image images/docker___busybox.sif
if miniwdl run --cfg miniwdl.cfg --dir run/. squares.wdl; then
  echo "miniwdl reported no failure"
  exit 1
fi
echo "total: $(cat run/call-add/stdout.txt)"
