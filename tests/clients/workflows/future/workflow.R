library(future.batchtools)

# The package has a template for Slurm. That for LSF comes with batchtools.
switch(commandArgs(trailingOnly = TRUE),
  lsf = plan(batchtools_lsf, template = "lsf-simple",
             resources = list(queue = "away", walltime = 630, memory = "2GB")),
  slurm = plan(batchtools_slurm, resources = list(partition = "away", mem = "2G"))
)

program <- normalizePath("square")
squares <- lapply(2:3, function(n) future(as.integer(system2(program, n, stdout = TRUE))))
# A job that quits leaves no result, so only the scheduler can tell of its end.
broken <- future(quit(status = 3))

writeLines(paste("total:", sum(unlist(value(squares)))))
writeLines(paste("failed:", tryCatch(value(broken), FutureError = conditionMessage)))
