"""One search over the partitions of a Chinese restaurant process, for any model of a cluster."""
