# shellcheck shell=bash
# Starts and stops clients and daemons for the tests of unattended operation. Source it after checks.sh.

HELPERS=$BUILD/tests/unattended
CONFIG=$SCRATCH/framepaced.conf
declare -A clients=()
client_prefix=()

# start_client STYLE NAME [KEY=VALUE...]: its output goes to $SCRATCH/NAME.csv.
start_client() {
	: >"$SCRATCH/$2.csv"
	"${client_prefix[@]}" "$HELPERS/client" "$@" >>"$SCRATCH/$2.csv" &
	clients[$2]=$!
}

# stop_clients: each must still be running, and must then have a result for every token.
stop_clients() {
	local name
	for name in "${!clients[@]}"; do
		kill "${clients[$name]}" || fail "the client $name has exited"
		wait "${clients[$name]}" || fail "the client $name failed"
	done
	clients=()
}

kill_client() {
	kill -KILL "${clients[$1]}"
	wait "${clients[$1]}" 2>/dev/null || true
	unset "clients[$1]"
}

# has_output_since NAME BYTE_OFFSET PATTERN
has_output_since() {
	tail -c "+$(($2 + 1))" "$SCRATCH/$1.csv" | grep -cE -- "$3" >"$SCRATCH/count"
}

# await_line PATTERN NAME...: waits until each client prints a new line that matches PATTERN.
await_line() {
	local name
	for name in "${@:2}"; do
		wait_until has_output_since "$name" "$(stat -c %s "$SCRATCH/$name.csv")" "$1"
	done
}

await_shown() {
	await_line ',(shown|late),' "$@"
}

await_first_frame() {
	wait_until has_output_since "$1" 0 ',(shown|late),'
}

await_headless() {
	await_line ',not.shown,output.off,none,stand-in,' "$@"
}

# scanout_has_colors COLOR...: the last flip had these first pixels, from the bottom up, ignoring black planes.
scanout_has_colors() {
	local colors
	colors=$(awk -F, '$2 != time { time = $2; all = "" } $9 != "00000000" { all = all " " $9 }
		END { print substr(all, 2) }' "$SCRATCH/scanout")
	echo "$colors"
	[[ $colors == "$*" ]]
}

# call_on_output VERB NAME ARGUMENT...: runs busctl VERB on the output NAME.
call_on_output() {
	busctl "$1" org.framepace.Scheduler1 "/org/framepace/Scheduler1/output/${2//-/_2d}" \
		org.framepace.Scheduler1.Output "${@:3}"
}

# output_is NAME PROPERTY PATTERN: for wait_until.
output_is() {
	local value
	value=$(call_on_output get-property "$1" "$2") || return
	[[ ${value#* } =~ ^\"?($3)\"?$ ]] || ! echo "$2 is $value" >&2
}

reload() {
	busctl call org.framepace.Scheduler1 /org/framepace/Scheduler1 org.framepace.Scheduler1 Reload
}

start_bus() {
	export DBUS_SYSTEM_BUS_ADDRESS=unix:path=$SCRATCH/bus
	cat >"$SCRATCH/bus.conf" <<-END
		<busconfig><listen>$DBUS_SYSTEM_BUS_ADDRESS</listen><policy context="default">
		<allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/>
		</policy></busconfig>
	END
	dbus-daemon --nofork --config-file="$SCRATCH/bus.conf" 2>/dev/null &
	bus=$!
	wait_until busctl list --no-pager --acquired
}

stop_bus() {
	kill "$bus"
	wait "$bus"
}

# start_daemon [OPTION...]: with $CONFIG. Its messages go to $SCRATCH/log.
start_daemon() {
	touch "$CONFIG"
	framepaced --verbose --config "$CONFIG" "$@" 2>"$SCRATCH/log" &
	daemon=$!
	wait_until is_daemon_responding
}

is_daemon_responding() {
	cat "$SCRATCH/log"
	busctl get-property org.framepace.Scheduler1 /org/framepace/Scheduler1 \
		org.framepace.Scheduler1 Version
}

# set_state_version FILE VERSION: overwrites the version, below 256, of a restart state.
set_state_version() {
	printf '%b' "\\x$(printf %02x "$2")" 1<>"$1"
}

kill_daemon() {
	kill -KILL "$daemon"
	wait "$daemon" 2>/dev/null || true
}

# stop_all: stops the clients, then the daemon, which must exit with status 0.
stop_all() {
	stop_clients
	kill "$daemon"
	wait "$daemon" || fail "the daemon failed:"$'\n'"$(<"$SCRATCH/log")"
	rm -f "$CONFIG"
}
