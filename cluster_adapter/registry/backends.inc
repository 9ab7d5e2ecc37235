// The registry: one line for each back end, with its number and its name. The name is that of its
// folder, of its namespace, and of its value of ADAPTER. Manifests in the spool hold the number, so
// it must never change or be used again.
//
// A file that includes this one first defines FERRY_BACKEND to say what each line becomes.
FERRY_BACKEND(0, local)
FERRY_BACKEND(1, slurm)
FERRY_BACKEND(2, lsf)
FERRY_BACKEND(3, gridengine)
