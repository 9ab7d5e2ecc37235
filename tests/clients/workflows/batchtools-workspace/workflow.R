library(batchtools)
options(batchtools.progress = FALSE)

registry <- makeRegistry("registry", conf.file = NA)
registry$cluster.functions <- makeClusterFunctionsLSF("lsf-simple")
resources <- list(queue = Sys.getenv("LSB_DEFAULTQUEUE"), walltime = 630, memory = "100MB")
dir.create("parts")
dir.create("results")

add <- function(n) {
  numbers <- readLines("numbers")
  part <- file.path("parts", n)
  writeLines(numbers[seq(n, length(numbers), 12)], part)
  system2("./add", part, stdout = sprintf("results/%d.sum", n))
}
batchMap(add, n = 1:12)
submitJobs(resources = resources)
stopifnot(waitForJobs(sleep = 1))

merged <- makeRegistry("merged", conf.file = NA)
merged$cluster.functions <- registry$cluster.functions
batchMap(function(total) system2("./add", sprintf("results/%d.sum", 1:12), stdout = total), "results/total")
submitJobs(resources = resources)
stopifnot(waitForJobs(sleep = 1))
