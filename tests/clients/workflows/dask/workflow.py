import os
import subprocess
import sys

import dask
from dask_jobqueue import LSFCluster, SLURMCluster
from distributed import Client

PATIENCE = 600


def square(home, n):
    return int(subprocess.check_output([f"{home}/square", str(n)]))


def main():
    dask.config.set({"distributed.scheduler.allowed-failures": 0})
    kind, walltime = {"lsf": (LSFCluster, "00:30"), "slurm": (SLURMCluster, "00:30:00")}[sys.argv[1]]
    cluster = kind(
        cores=1,
        memory="4GB",
        walltime=walltime,
        log_directory="logs",
        death_timeout=PATIENCE,
        nanny=False,
        scheduler_options={"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"},
        worker_extra_args=["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"],
    )
    with cluster, Client(cluster, timeout=PATIENCE) as client:
        cluster.scale(jobs=2)
        client.wait_for_workers(2, timeout=PATIENCE)
        squares = [client.submit(square, os.getcwd(), n) for n in (2, 3)]
        print("total:", client.submit(sum, squares).result(PATIENCE))
        client.cancel(squares)

        # With no nanny, the end of the worker is the end of its job.
        failure = client.submit(os._exit, 3).exception(PATIENCE)
        print("failed:", type(failure).__name__)


if __name__ == "__main__":
    main()
