#!/bin/sh
mkdir logs
if snakemake --cluster 'bsub -J {rule} -n {threads} -o logs/%J.out' --jobs 4 --keep-going \
  --scheduler greedy; then
  echo "Snakemake reported no failure"
  exit 1
fi
echo "total: $(cat total)"
