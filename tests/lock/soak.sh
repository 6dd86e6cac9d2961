#!/bin/bash
# network_faults.sh at length, with a partition that outlasts DDS's leases.
QUIET_FRAMES=10000 LOSSY_FRAMES=3000 PARTITION_FRAMES=900 exec bash "$(dirname "$0")/network_faults.sh" "$@"
