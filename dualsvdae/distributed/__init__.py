"""One fit shared among the processes of a torchrun job, each holding a share of the rows and edges."""
