library(batchtools)
options(batchtools.progress = FALSE)

registry <- makeRegistry("registry", conf.file = NA)
registry$cluster.functions <- makeClusterFunctionsLSF("lsf-simple")

# A job that quits leaves no word in the registry, so only bjobs can tell batchtools of its end.
task <- function(n, square) {
  if (is.na(n)) quit(status = 3)
  as.integer(system2(square, n, stdout = TRUE))
}
batchMap(task, n = c(2, 3, NA), more.args = list(square = normalizePath("square")))
submitJobs(resources = list(queue = "away", walltime = 630, memory = "2GB"))
stopifnot(!waitForJobs(sleep = 1))

writeLines(paste("total:", sum(unlist(reduceResultsList(findDone())))))
writeLines(paste("expired:", toString(findExpired()$job.id)))
