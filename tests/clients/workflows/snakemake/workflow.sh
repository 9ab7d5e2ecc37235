#!/bin/sh
mkdir logs
case $1 in
  lsf) set -- --cluster 'bsub -J {rule} -n {threads} -o logs/%J.out' ;;
  slurm) set -- --slurm --default-resources runtime=10 --max-status-checks-per-second 1 ;;
esac
if snakemake "$@" --jobs 4 --keep-going --scheduler greedy; then
  echo "Snakemake reported no failure"
  exit 1
fi
echo "total: $(cat total)"
