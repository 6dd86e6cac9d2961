#!/bin/bash
set -eu
CLUSTER_FRAMES=1000000 "$1/tests/cluster/cluster_test"
