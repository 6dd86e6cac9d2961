#!/bin/bash
# boot: --time counted
exec bash "$(dirname "$0")/../soak/vkms.sh" "$1" 40 20
