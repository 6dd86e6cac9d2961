#!/bin/bash
# boot: --systemd --timeout 850
# shellcheck source=tests/unattended/service.sh
source "$(dirname "$0")/service.sh"

MODE=$(make_small_modeline 16 16 60) # a typical rate, so that recovery times are representative
install_service
systemctl start framepaced
start_client blocking main timeout-s=90
await_first_frame main
start_client forked tile side=12 timeout-s=90
await_first_frame tile
start_crc_capture
check_repeated_kills 100
stop_clients
