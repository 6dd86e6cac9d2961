# shellcheck shell=bash disable=SC2034
# The installed service, in a guest with systemd. Source it first.

# shellcheck source=tests/unattended/guest.sh
source "$(dirname "${BASH_SOURCE[0]}")/guest.sh"

WAIT_SECONDS=90
MODE=$(make_small_modeline 16 16 10) # slow enough for an emulated CPU on a loaded host
CONFIG=/etc/framepace/framepaced.conf
VKMS=$(get_device_node vkms)
OUTPUT=$(get_connector_name "$VKMS")

# Installs under /usr/local, because other users may not be able to read the build directory.
install_service() {
	install -D -t /usr/local/bin "$BUILD"/bin/framepace{d,ctl}
	install -D -t /usr/local/tests/unattended "$HELPERS"/{client,simulate_system_event}
	cp -a "$BUILD"/lib/libframepace.so* /usr/local/lib
	make -s -C "$SOURCE" -f systemd/build.mk PREFIX=/usr/local install-service
	systemd/announce-install /usr/local/lib/sysusers.d/framepace.conf >/dev/null 2>&1
	printf '%s:x:%d:100::/:/bin/false\n' member 4242 nonmember 4243 >>/etc/passwd
	HELPERS=/usr/local/tests/unattended
	PATH=/usr/local/bin:$PATH
	client_prefix=(setpriv --reuid 4242 --regid 4242 --groups framepace)
	write_config "# Default settings."
}

# write_config [LINE...]
write_config() {
	printf '%s\n' "[daemon]" "restart-hold-ms = 90000" "[output]" "mode = $MODE" "$@" >$CONFIG
}

get_unit_property() {
	systemctl show --value -p "$1" framepaced
}

get_daemon_pid() {
	local pids
	mapfile -t pids </sys/fs/cgroup/system.slice/framepaced.service/cgroup.procs
	echo "${pids[0]}"
}

count_daemon_fds() {
	local fds=("/proc/$(get_daemon_pid)"/fd/*)
	echo ${#fds[@]}
}

has_successor() {
	[[ $(systemctl show -p MainPID -p ActiveState framepaced | xargs) =~ ^MainPID=([0-9]+)\ ActiveState=active$ &&
		${BASH_REMATCH[1]} != "$1" ]]
}

# replace_daemon SIGNAL
replace_daemon() {
	local pid
	pid=$(get_daemon_pid)
	kill "-$1" "$pid"
	wait_until has_successor "$pid"
}

resource_counts_are() {
	local now
	now="$(count_framebuffers vkms) $(count_daemon_fds) $(get_unit_property NFileDescriptorStore)"
	echo "$now"
	[[ $now == "$1" ]]
}

# Microseconds from READY to the first flip of the client's under the current daemon.
get_recovery_time_us() {
	local ready
	ready=$(get_unit_property ActiveEnterTimestampMonotonic)
	awk -F, -v ready="$ready" '$7 / 1000 > ready { printf "%d\n", $7 / 1000 - ready; found = 1; exit }
		END { exit !found }' "$SCRATCH/$1.csv"
}

# check_repeated_kills COUNT: with clients that keep the screen white.
check_repeated_kills() {
	local resource_counts kill median_us
	wait_until screen_is "$WHITE"
	stop_crc_capture
	start_crc_capture
	# Framebuffers: 5 for the daemon and 3 for each client, after the inherited ones are released.
	resource_counts="$((5 + 3 * ${#clients[@]})) $(count_daemon_fds) 2"
	: >"$SCRATCH/recovery_times"
	for ((kill = 0; kill < $1; kill++)); do
		replace_daemon KILL
		await_shown "${!clients[@]}"
		wait_until get_recovery_time_us main
		cat "$SCRATCH/wait_until" >>"$SCRATCH/recovery_times"
		(((kill + 1) % 10)) || echo "$((kill + 1)) kills: $(get_color_sequence)"
	done
	wait_until resource_counts_are "$resource_counts"
	expect_equal "$WHITE" "$(get_color_sequence)"
	median_us=$(sort -n "$SCRATCH/recovery_times" | sed -n "$((($1 + 1) / 2))p")
	echo "$1 kills, $(wc -l <"$SCRATCH/crc") white refreshes; framebuffers, fds, stored: $resource_counts;" \
		"on screen $((median_us / 1000)) ms after READY at the median"
}
