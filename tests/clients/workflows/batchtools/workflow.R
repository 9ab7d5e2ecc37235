library(batchtools)
options(batchtools.progress = FALSE)

registry <- makeRegistry("registry", conf.file = NA)
if (commandArgs(trailingOnly = TRUE) == "lsf") {
  registry$cluster.functions <- makeClusterFunctionsLSF("lsf-simple")
  registry$default.resources <- list(queue = "away", memory = "2GB")
} else {
  registry$cluster.functions <- makeClusterFunctionsSlurm("slurm-simple")
  registry$default.resources <- list(partition = "away", memory = 2048, ncpus = 1,
                                     chunks.as.arrayjobs = TRUE)
}

# A job that quits leaves no word in the registry, so only the scheduler can tell of its end.
task <- function(n, square) {
  if (is.na(n)) quit(status = 3)
  as.integer(system2(square, n, stdout = TRUE))
}
batchMap(task, n = c(2, 3, NA), more.args = list(square = normalizePath("square")))
# The first two are one job for LSF, and an array for Slurm.
submitJobs(data.frame(job.id = 1:3, chunk = c(1, 1, 2)), resources = list(walltime = 630))
stopifnot(!waitForJobs(sleep = 1))

writeLines(paste("total:", sum(unlist(reduceResultsList(findDone())))))
writeLines(paste("expired:", toString(findExpired()$job.id)))
